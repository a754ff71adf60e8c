// "Run File" and "Open REPL Here". File names are arguments of the program: no shell reads them.

import * as path from "node:path";
import * as vscode from "vscode";

import { findProgram } from "./programs";
import { Server } from "./server";

// Runs its arguments, and keeps their output on the screen. A task would do that too, but VS Code
// saves every open file before it starts one.
const RUN_AND_WAIT = `trap : INT; "$@"; printf '\\nExit status %s. Press Enter to close.' $?; read _`;
// The latest run of each file.
const runs = new Map<string, vscode.Terminal>();

export async function runFile(server: Server, resource?: vscode.Uri): Promise<void> {
  const file = chosenFile(resource);
  if (!file) {
    void vscode.window.showErrorMessage("Open a saved .maudlin or .maude file to run it.");
    return;
  }
  const program = await prepare(server, file);
  if (program) {
    runs.get(file)?.dispose();
    const terminal = vscode.window.createTerminal({
      name: `run ${path.basename(file)}`,
      shellPath: "/bin/sh",
      shellArgs: ["-c", RUN_AND_WAIT, "sh", program, "run", file],
      cwd: path.dirname(file),
      isTransient: true,
    });
    runs.set(file, terminal);
    terminal.show(true);
  }
}

export async function openRepl(server: Server, resource?: vscode.Uri): Promise<void> {
  const file = chosenFile(resource);
  const program = await prepare(server, file);
  if (program) {
    const options = { shellArgs: file ? [file] : [], cwd: file && path.dirname(file) };
    vscode.window.createTerminal({ name: "Maudlin", shellPath: program, ...options }).show();
  }
}

function chosenFile(resource?: vscode.Uri): string | undefined {
  const editor = vscode.window.activeTextEditor;
  const uri = resource instanceof vscode.Uri ? resource : editor?.document.uri;
  return uri?.scheme === "file" && /\.maud(e|lin)$/.test(uri.fsPath) ? uri.fsPath : undefined;
}

/** The program to start, once what it will read is saved. */
async function prepare(server: Server, file: string | undefined): Promise<string | undefined> {
  // VS Code would expand such a name as a variable, even in an argument, and has no escape for it.
  if (file?.includes("${")) {
    void vscode.window.showErrorMessage('Rename the file or its folder: the path holds "${".');
    return undefined;
  }
  const program = findProgram();
  return program && (!file || (await saveInputs(server, file))) ? program : undefined;
}

/** Saves the file and those that it reads, and no other. False if one could not be saved. */
async function saveInputs(server: Server, file: string): Promise<boolean> {
  const unsaved = vscode.workspace.textDocuments.filter((each) => each.isDirty);
  const document = await vscode.workspace.openTextDocument(file);
  const inputs = unsaved.some((each) => each !== document) ? await server.inputs(document) : [];
  if (!inputs) {
    void vscode.window.showWarningMessage(
      `Without the language server, only ${path.basename(file)} is saved before it runs.`,
    );
  }
  const read = unsaved.filter((each) => each === document || inputs?.includes(each.uri.toString()));
  await Promise.all(read.map((each) => each.save()));
  return read.every((each) => !each.isDirty);
}
