// Bundles the dashboard. usage: node bundle.js OUTPUT_FOLDER
// The libraries come from the node_modules of the working directory, so each build folder can have its own.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";

const libraries = ["preact", "@preact/signals", "@preact/signals-core", "uplot", "openapi-fetch"];
const source = (name) => fileURLToPath(new URL(`src/${name}`, import.meta.url));
const licence = (library) => `/*! ${library}\n${readFileSync(`node_modules/${library}/LICENSE`, "utf8").trim()}\n*/`;

const output = resolve(process.argv[2]);
const esbuild = createRequire(resolve("package.json"))("esbuild");
const { outputFiles } = await esbuild.build({
  entryPoints: { page: source("dashboard.tsx"), replay: source("replay.tsx") },
  alias: Object.fromEntries(libraries.map((library) => [library, library])),
  banner: { js: libraries.map(licence).join("\n"), css: licence("uplot") },
  bundle: true,
  minify: true,
  target: ["es2022", "chrome117", "firefox121", "safari16.4"],
  outdir: output,
  write: false,
});

// A file that is left alone does not make the program link again.
mkdirSync(output, { recursive: true });
for (const { path, text } of outputFiles) {
  if (!existsSync(path) || readFileSync(path, "utf8") !== text) writeFileSync(path, text);
}
