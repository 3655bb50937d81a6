// Keeps one `cudacheck server` running for the window.

import * as vscode from "vscode";
import { LanguageClient, type LanguageClientOptions, TransportKind } from "vscode-languageclient/node";

import { linkToRule, registerExplain } from "./explain";
import { findProgram } from "./program";

const LANGUAGES = ["c", "cpp", "cuda-cpp", "python", "cython"];

let client: LanguageClient | undefined;
/** Restarts wait for each other, or two servers could be left running. */
let restarts = Promise.resolve();

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  resolveSchemaAddresses(context);
  registerExplain(context);
  const output = vscode.window.createOutputChannel("cudacheck", { log: true });
  const restart = () =>
    (restarts = restarts
      .then(() => start(context, output))
      .catch((error: unknown) => void complain((error as Error).message)));
  context.subscriptions.push(
    output,
    vscode.commands.registerCommand("cudacheck.restart", restart),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("cudacheck") && restart()),
    vscode.workspace.onDidChangeWorkspaceFolders(restart),
  );
  await restart();
}

export async function deactivate(): Promise<void> {
  const stopping = client;
  client = undefined;
  if (stopping?.isRunning()) {
    await stopping.dispose();
  }
}

async function start(context: vscode.ExtensionContext, outputChannel: vscode.LogOutputChannel): Promise<void> {
  await deactivate();
  const { command, cwd } = await findProgram(context);
  const options: LanguageClientOptions = {
    documentSelector: [
      ...LANGUAGES.map((language) => ({ scheme: "file", language })),
      { scheme: "file", pattern: "**/*.hip" },
    ],
    outputChannel,
    middleware: {
      handleDiagnostics(uri, diagnostics, next) {
        diagnostics.forEach(linkToRule);
        next(uri, diagnostics);
      },
    },
  };
  const server = { command, args: ["server"], transport: TransportKind.stdio, options: { cwd } };
  client = new LanguageClient("cudacheck", "cudacheck", server, options);
  await client.start();
}

async function complain(message: string): Promise<void> {
  if (await vscode.window.showErrorMessage(message, "Open Settings")) {
    await vscode.commands.executeCommand("workbench.action.openSettings", "cudacheck.path");
  }
}

/** TOML extensions read the schema's address from our manifest, and most take no relative one. */
function resolveSchemaAddresses(context: vscode.ExtensionContext): void {
  const manifest = context.extension.packageJSON as { contributes: { tomlValidation: { url: string }[] } };
  for (const schema of manifest.contributes.tomlValidation) {
    schema.url = new URL(schema.url, `${context.extensionUri.toString()}/`).href;
  }
}
