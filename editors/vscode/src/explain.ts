// Shows the page of a rule or a CUDA error. The text comes from the program in use, so the two always agree.

import * as vscode from "vscode";

import { findProgram, run } from "./program";

const COMMAND = "cudacheck.explain";
const SCHEME = "cudacheck";

/** Makes the rule's name a link to its page. */
export function linkToRule(diagnostic: vscode.Diagnostic): void {
  const rule = diagnostic.code;
  if (typeof rule === "string") {
    const target = vscode.Uri.from({ scheme: "command", path: COMMAND, query: JSON.stringify([rule]) });
    diagnostic.code = { value: rule, target };
  }
}

export function registerExplain(context: vscode.ExtensionContext): void {
  const page = async (topic: string) => {
    const text = await run(await findProgram(context), "explain", "--", topic);
    // A rule's page is Markdown, and that of an error is plain text.
    return text.startsWith("# ") ? text : "```\n" + text + "```\n";
  };
  const explain = async (linked?: string) => {
    const prompt = "A rule such as unchecked-launch, or an error such as cudaErrorIllegalAddress or 700";
    const topic = (linked ?? (await vscode.window.showInputBox({ prompt })))?.trim();
    if (topic) {
      // The preview would show a mistyped topic as a missing file, without the program's hint.
      await page(topic);
      const address = vscode.Uri.from({ scheme: SCHEME, path: `/${topic}.md` });
      await vscode.commands.executeCommand("markdown.showPreviewToSide", address);
    }
  };
  context.subscriptions.push(
    vscode.commands.registerCommand(COMMAND, explain),
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: (address) => page(address.path.slice("/".length, -".md".length)),
    }),
  );
}
