import * as vscode from "vscode";

import { Server } from "./server";
import { openRepl, runFile } from "./terminals";
import { TracePanel } from "./tracePanel";

let server: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const panel = new TracePanel();
  const started = (server = new Server(panel));
  const adopted = new Set<string>();

  function opened(document: vscode.TextDocument): void {
    // A .maude file gets our highlighting only if no other extension has claimed it, and only
    // once, so that the user can go back to plain text.
    const unclaimed = document.languageId === "plaintext" && document.uri.path.endsWith(".maude");
    if (unclaimed && !adopted.has(document.uri.toString())) {
      adopted.add(document.uri.toString());
      void vscode.languages.setTextDocumentLanguage(document, "maudlin-maude");
    }
    started.notice(document);
  }

  function closed(document: vscode.TextDocument): void {
    // A change of language is reported as a closing too.
    if (document.isClosed) {
      adopted.delete(document.uri.toString());
    }
  }

  context.subscriptions.push(
    panel,
    vscode.commands.registerCommand("maudlin.runFile", (uri) => runFile(started, uri)),
    vscode.commands.registerCommand("maudlin.openRepl", (uri) => openRepl(started, uri)),
    vscode.commands.registerCommand("maudlin.restartServer", () => started.restart()),
    vscode.workspace.onDidOpenTextDocument(opened),
    vscode.workspace.onDidCloseTextDocument(closed),
    vscode.workspace.onDidGrantWorkspaceTrust(() => started.restart()),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("maudlin.serverPath")) {
        void started.restart();
      } else if (change.affectsConfiguration("maudlin")) {
        started.reconfigure();
      }
    }),
  );
  vscode.workspace.textDocuments.forEach(opened);
}

export function deactivate(): Promise<void> | undefined {
  return server?.stop();
}
