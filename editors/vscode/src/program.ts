// Finds the cudacheck program, and runs it.

import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import * as path from "node:path";
import { promisify } from "node:util";
import * as vscode from "vscode";

export interface Program {
  command: string;
  /** Never the workspace: Windows would look there first for a program's name. */
  cwd: string;
}

/** Rejects with a message for the user unless the program runs. */
export async function findProgram(context: vscode.ExtensionContext): Promise<Program> {
  const named = vscode.workspace.getConfiguration("cudacheck").get<string>("path", "");
  const bundled = context.asAbsolutePath(process.platform === "win32" ? "dist/cudacheck.exe" : "dist/cudacheck");
  if (named === "" && !existsSync(bundled)) {
    throw new Error("This build of the extension bundles no cudacheck. Install it, and name it in cudacheck.path.");
  }
  const program = { command: named === "" ? bundled : inWorkspace(named), cwd: context.extensionPath };
  try {
    await run(program, "server", "--stdio", "--help");
  } catch (error) {
    const subject = named === "" ? "The bundled cudacheck" : "The program that cudacheck.path names";
    throw new Error(`${subject} cannot be run: ${(error as Error).message}`, { cause: error });
  }
  return program;
}

/** A bare name stays, to be found on PATH. */
function inWorkspace(named: string): string {
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath;
  return folder === undefined || path.basename(named) === named ? named : path.resolve(folder, named);
}

/** Resolves to what it prints, and rejects with its own complaint if it has one. */
export async function run({ command, cwd }: Program, ...args: string[]): Promise<string> {
  try {
    return (await promisify(execFile)(command, args, { cwd })).stdout;
  } catch (error) {
    const { code, stderr, message } = error as NodeJS.ErrnoException & { stderr?: string };
    const complaint = stderr?.trim().split("\n")[0] ?? "";
    throw new Error(code === "ENOENT" ? `${command} was not found` : complaint || message, { cause: error });
  }
}
