// Builds the .vsix: npm run package -- [--binary FILE] [--target PLATFORM] [--out FILE]

import { copyFileSync, mkdirSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { env } from "node:process";
import { parseArgs } from "node:util";

import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";

const text = { type: "string" };
const { binary, target, out } = parseArgs({ options: { binary: text, target: text, out: text } }).values;
// npm runs this in its own folder, and the paths are the caller's.
const given = (path) => resolve(env.INIT_CWD ?? ".", path);

rmSync("dist", { recursive: true, force: true });
mkdirSync("dist");
const { metafile } = await build({
  entryPoints: ["src/extension.ts"],
  outfile: "dist/extension.js",
  bundle: true,
  minify: true,
  metafile: true,
  platform: "node",
  target: "node20",
  external: ["vscode"],
});

const libraries = new Set(Object.keys(metafile.inputs).flatMap((file) => file.match(/.*node_modules\/[^/]+/) ?? []));
const notices = [...libraries].map((folder) => {
  const licence = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
  return `${basename(folder)}\n\n${readFileSync(join(folder, licence), "utf8")}`;
});
writeFileSync("dist/THIRD-PARTY-NOTICES.txt", notices.join("\n\n"));

for (const name of ["LICENSE-APACHE", "LICENSE-MIT", "cudacheck.schema.json"]) {
  copyFileSync(join("../..", name), join("dist", name));
}
if (binary) {
  copyFileSync(given(binary), binary.endsWith(".exe") ? "dist/cudacheck.exe" : "dist/cudacheck");
}
await createVSIX({
  version: readFileSync("../../Cargo.toml", "utf8").match(/^version = "(.*)"/m)[1],
  updatePackageJson: false,
  packagePath: given(out ?? "cudacheck.vsix"),
  target,
  dependencies: false,
  allowMissingRepository: true,
  skipLicense: true,
});
