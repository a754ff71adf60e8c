// The language server, which starts when the first of its files is opened.

import * as vscode from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

import { findServer } from "./programs";
import { Trace, TracePanel } from "./tracePanel";

// Files are chosen by name, so that other extensions may give them languages of their own.
const FILES = [
  { scheme: "file", pattern: "**/*.{maudlin,maude,quatex,multiquatex}" },
  { scheme: "file", language: "maudlin" },
  { scheme: "untitled", language: "maudlin" },
  { scheme: "untitled", language: "quatex" },
];
// The server only reads these, so that unsaved changes count, and they do not start it.
const OTHER_MODELS = { scheme: "file", pattern: "**/*.{dot,gv,kripke}" };

export class Server {
  private client: LanguageClient | undefined;
  private wanted = false;
  // Starts and stops take turns.
  private pending: Promise<void> = Promise.resolve();
  private readonly log = vscode.window.createOutputChannel("Maudlin", { log: true });

  constructor(private readonly panel: TracePanel) {}

  notice(document: vscode.TextDocument): void {
    if (!this.wanted && vscode.languages.match(FILES, document)) {
      this.wanted = true;
      void this.restart();
    }
  }

  /** The URIs of the open files that running the document reads. Undefined without a server. */
  async inputs(document: vscode.TextDocument): Promise<string[] | undefined> {
    this.notice(document);
    await this.pending;
    const params = { textDocument: { uri: document.uri.toString() } };
    const answer = this.client?.sendRequest<string[] | null>("maudlin/inputs", params);
    return (await answer?.catch(() => undefined)) ?? undefined;
  }

  /** Has the server ask for its settings again. The client library would do so in mid restart. */
  reconfigure(): void {
    this.pending = this.pending.then(() =>
      this.client
        ?.sendNotification("workspace/didChangeConfiguration", { settings: null })
        .catch((error) => this.log.warn(String(error))),
    );
  }

  restart(): Promise<void> {
    this.pending = this.stop().then(() => (this.wanted ? this.start() : undefined));
    return this.pending;
  }

  stop(): Promise<void> {
    this.pending = this.pending.then(async () => {
      await this.client?.dispose().catch((error) => this.log.warn(String(error)));
      this.client = undefined;
      this.panel.mark(true); // nothing watches its files any longer
    });
    return this.pending;
  }

  private async start(): Promise<void> {
    const command = findServer();
    if (!command) {
      return;
    }
    this.client = new LanguageClient(
      "maudlin",
      "Maudlin",
      { command },
      {
        documentSelector: [...FILES, OTHER_MODELS],
        outputChannel: this.log,
        initializationOptions: () => ({
          ...vscode.workspace.getConfiguration("maudlin"),
          tracePanel: true,
        }),
      },
    );
    this.client.onNotification("maudlin/trace", (trace: Trace) => this.panel.show(trace));
    this.client.onNotification("maudlin/traceOutdated", ({ outdated }: { outdated: boolean }) =>
      this.panel.mark(outdated),
    );
    // The client shows the reason of a failure itself.
    await this.client.start().catch((error) => this.log.error(String(error)));
  }
}
