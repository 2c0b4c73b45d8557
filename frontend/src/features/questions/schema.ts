import { isRecord } from "../../components/Fields";

/** The part of JSON Schema that forms are drawn from. The server checks answers against all of it. */
export interface Schema {
  $ref?: string;
  type?: string | string[];
  title?: string;
  description?: string;
  format?: string;
  default?: unknown;
  const?: unknown;
  enum?: unknown[];
  anyOf?: Schema[];
  oneOf?: Schema[];
  allOf?: Schema[];
  properties?: Record<string, Schema>;
  required?: string[];
  items?: Schema;
  minItems?: number;
  maxItems?: number;
  minimum?: number;
  maximum?: number;
  /** Set by `resolve`. */
  nullable?: boolean;
}

function lookUp(reference: string, root: Schema): Schema {
  const path = reference.split("/").slice(1).map(decodeURIComponent);
  return path.reduce<unknown>((node, key) => (isRecord(node) ? node[key] : undefined), root) ?? {};
}

/** Follows references, and turns "X or null" into a nullable X. */
export function resolve(schema: Schema, root: Schema): Schema {
  const { $ref, allOf, ...own } = schema;
  // A model's title is its class name, which makes a worse label than the property's name.
  if ($ref) return resolve({ ...lookUp($ref, root), title: undefined, ...own }, root);
  if (allOf?.length === 1) return resolve({ ...allOf[0], ...own }, root);
  const { anyOf, oneOf, ...rest } = own;
  const branches =
    anyOf ?? oneOf ?? (Array.isArray(own.type) ? own.type.map((type) => ({ type })) : undefined);
  if (!branches) return own;
  const solid = branches.filter(({ type }) => type !== "null");
  const nullable = solid.length < branches.length;
  if (solid.length !== 1 || "const" in (solid[0] ?? {})) return { ...rest, anyOf: solid, nullable };
  return { ...resolve({ ...rest, type: undefined, ...solid[0] }, root), nullable };
}

export interface Option {
  value: unknown;
  label: string;
}

export function optionsOf(schema: Schema): Option[] | undefined {
  if (schema.anyOf?.every((branch) => "const" in branch)) {
    return schema.anyOf.map((branch) => ({
      value: branch.const,
      label: branch.title ?? String(branch.const),
    }));
  }
  const values = schema.enum ?? ("const" in schema ? [schema.const] : undefined);
  return values?.map((value) => ({ value, label: String(value) }));
}

/** What a form holds before the person touches it. Undefined is an empty field. */
export function initialValue(given: Schema, root: Schema, required = true): unknown {
  const schema = resolve(given, root);
  if (schema.default !== undefined) return schema.default;
  if (!required) return undefined;
  if (schema.nullable) return null;
  if ("const" in schema) return schema.const;
  if (schema.type === "boolean") return false;
  if (schema.type === "array") return [];
  if (!schema.properties) return schema.type === "object" ? {} : undefined;
  const fields = Object.entries(schema.properties).map(([name, field]) => [
    name,
    initialValue(field, root, schema.required?.includes(name) ?? false),
  ]);
  return Object.fromEntries(fields.filter(([, value]) => value !== undefined));
}

/** A schema that fits a value, for editing arguments that came without one. */
export function schemaOf(value: unknown): Schema {
  if (Array.isArray(value)) return value.length ? { type: "array", items: schemaOf(value[0]) } : {};
  if (!isRecord(value)) return value === null ? {} : { type: typeof value };
  const properties = Object.fromEntries(Object.entries(value).map(([name, item]) => [name, schemaOf(item)]));
  return { type: "object", properties, required: Object.keys(value) };
}
