// Writes generated/api.ts from the OpenAPI documents, so that the dashboard is checked against what the server answers.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import openapiTS, { astToString } from "openapi-typescript";
import { parse } from "yaml";

const read = (name) => parse(readFileSync(`../docs/${name}`, "utf8"));

function mergedDocument() {
  const whole = read("openapi.yaml");
  for (const name of readdirSync("../docs/openapi")) {
    const { paths, components = {} } = read(`openapi/${name}`);
    Object.assign(whole.paths, paths);
    for (const [kind, named] of Object.entries(components)) Object.assign((whole.components[kind] ??= {}), named);
  }
  return whole;
}

// An answer has every key but those marked x-sometimes. The schema of a request is the kind that refuses unknown keys.
function requireKeysOfAnswers(node) {
  if (node === null || typeof node !== "object") return;
  if (node.type && node.properties && node.additionalProperties !== false) {
    node.required = Object.keys(node.properties).filter((key) => !node.properties[key]["x-sometimes"]);
  }
  Object.values(node).forEach(requireKeysOfAnswers);
}

const document = mergedDocument();
requireKeysOfAnswers(document);
mkdirSync("generated", { recursive: true });
writeFileSync("generated/api.ts", astToString(await openapiTS(document, { emptyObjectsUnknown: true })));
