import { expect, test } from "vitest";
import { initialValue, optionsOf, resolve, schemaOf } from "./schema";

test("a recursive model starts with its defaults, and ends at the part that may be null", () => {
  const node = {
    type: "object",
    required: ["live", "parent", "tags"],
    properties: {
      size: { type: "integer", default: 3 },
      live: { type: "boolean" },
      note: { type: "string" },
      tags: { type: "array", items: { type: "string" } },
      parent: { anyOf: [{ $ref: "#/$defs/Node" }, { type: "null" }] },
    },
  };
  const root = { $ref: "#/$defs/Node", $defs: { Node: node } };
  expect(initialValue(root, root)).toEqual({ size: 3, live: false, tags: [], parent: null });
});

test("titled constants are options, and keep their types", () => {
  const schema = { oneOf: [{ const: 1, title: "One" }, { const: false }] };
  expect(optionsOf(resolve(schema, schema))).toEqual([
    { value: 1, label: "One" },
    { value: false, label: "false" },
  ]);
});

test("a list of types with null is one nullable type", () => {
  expect(resolve({ type: ["string", "null"] }, {})).toEqual({ type: "string", nullable: true });
});

test("arguments with no schema get one that fits them", () => {
  expect(schemaOf({ to: ["a"] }).properties).toEqual({ to: { type: "array", items: { type: "string" } } });
});
