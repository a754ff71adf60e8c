// The panel that shows a check's trace, and follows its links to the rules.

import * as vscode from "vscode";

export interface Trace {
  title: string;
  html: string;
}

const OUTDATED = "This trace is out of date. Choose Show trace again.";

export class TracePanel {
  private trace: Trace | undefined;
  private outdated = false;
  private panel: vscode.WebviewPanel | undefined;
  private sourceColumn = vscode.ViewColumn.One;

  show(trace: Trace): void {
    this.sourceColumn = vscode.window.activeTextEditor?.viewColumn ?? this.sourceColumn;
    this.panel ??= this.create();
    this.trace = trace;
    this.mark(false);
    this.panel.reveal();
  }

  /** Says whether the check or its model has changed since the page was made. */
  mark(outdated: boolean): void {
    this.outdated = outdated;
    if (this.panel && this.trace) {
      const { title, html } = this.trace;
      const notice = `<p role="alert"><mark>${OUTDATED}</mark></p>`;
      this.panel.title = outdated ? `(Out of date) ${title}` : title;
      this.panel.webview.html = outdated ? html.replace("<body>", `<body>${notice}`) : html;
    }
  }

  dispose(): void {
    this.panel?.dispose();
  }

  private create(): vscode.WebviewPanel {
    const panel = vscode.window.createWebviewPanel("maudlin.trace", "", vscode.ViewColumn.Beside, {
      enableScripts: true,
      localResourceRoots: [],
      retainContextWhenHidden: true,
    });
    panel.onDidDispose(() => (this.panel = undefined));
    panel.webview.onDidReceiveMessage((message) => this.follow(message));
    return panel;
  }

  private async follow(link: { type?: unknown; file?: unknown; line?: unknown }): Promise<void> {
    if (link.type !== "open" || typeof link.file !== "string" || typeof link.line !== "number") {
      return;
    }
    if (this.outdated) {
      // The rule may be on another line now, or gone.
      void vscode.window.showWarningMessage(OUTDATED);
      return;
    }
    const start = new vscode.Position(Math.max(link.line - 1, 0), 0);
    await vscode.window.showTextDocument(vscode.Uri.file(link.file), {
      viewColumn: this.sourceColumn,
      selection: new vscode.Range(start, start),
    });
  }
}
