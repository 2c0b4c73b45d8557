// Reads the output of `signoff schema`. Writes TypeScript to the file named.
import { writeFileSync } from "node:fs";
import { json } from "node:stream/consumers";
import { compile } from "json-schema-to-typescript";

const schema = await json(process.stdin);
// A titled property would become a type alias of its own.
for (const model of Object.values(schema.$defs)) {
  for (const property of Object.values(model.properties ?? {})) {
    delete property.title;
    if (!(property.type || property.anyOf || property.$ref)) property.tsType = "unknown";
  }
}
const types = await compile({ ...schema, type: "object" }, "Signoff", {
  bannerComment: "// Generated from the backend's models by `npm run types`. Do not edit.",
  unreachableDefinitions: true,
  additionalProperties: false,
});
writeFileSync(process.argv[2], types);
