// Finding Maudlin's two programs, and saying what to do when they are not there.

import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";

/** The absolute path of `maudlin-lsp`. If there is none, tells the user. */
export function findServer(): string | undefined {
  return findOrComplain(setting("serverPath") || "maudlin-lsp", "serverPath");
}

/** The absolute path of `maudlin`. If there is none, tells the user. */
export function findProgram(): string | undefined {
  const chosen = setting("programPath");
  const server = find(setting("serverPath"));
  const sibling = server && find(path.join(path.dirname(server), "maudlin"));
  return (!chosen && sibling) || findOrComplain(chosen || "maudlin", "programPath");
}

// VS Code leaves out an untrusted workspace's values: see `restrictedConfigurations`.
function setting(name: string): string {
  return vscode.workspace.getConfiguration("maudlin").get(name, "").trim();
}

function find(written: string): string | undefined {
  const name = written.replace(/^~(?=\/)/, () => os.homedir());
  if (path.isAbsolute(name)) {
    return isProgram(name) ? name : undefined;
  }
  // A relative path, or a relative entry of PATH, would let the open folder choose what runs.
  const folders = name.includes("/")
    ? trustedFolders()
    : (process.env.PATH ?? "").split(path.delimiter).filter((folder) => path.isAbsolute(folder));
  return folders.map((folder) => path.join(folder, name)).find(isProgram);
}

function trustedFolders(): string[] {
  const folders = vscode.workspace.isTrusted ? vscode.workspace.workspaceFolders : undefined;
  return (folders ?? []).map((folder) => folder.uri.fsPath);
}

function isProgram(file: string): boolean {
  try {
    fs.accessSync(file, fs.constants.X_OK);
    return fs.statSync(file).isFile();
  } catch {
    return false;
  }
}

function findOrComplain(name: string, settingName: string): string | undefined {
  const found = find(name);
  if (!found) {
    void complain(name, `maudlin.${settingName}`);
  }
  return found;
}

async function complain(name: string, settingName: string): Promise<void> {
  const trust = vscode.workspace.isTrusted
    ? ""
    : " Programs and paths in this workspace are not used until you trust it.";
  const choice = await vscode.window.showErrorMessage(
    `Maudlin cannot find the program "${name}". Install Maudlin with pip, ` +
      `or set ${settingName} to where it is.${trust}`,
    "Open Settings",
  );
  if (choice) {
    // In a remote window, the user's settings leave out those that describe the machine.
    const page = vscode.env.remoteName ? "openRemoteSettings" : "openGlobalSettings";
    await vscode.commands.executeCommand(`workbench.action.${page}`, { query: settingName });
  }
}
