// Turns the output of `api.describe` into TypeScript.

const INDENT = "  ";
const SCALARS = { string: "string", integer: "number", number: "number", boolean: "boolean", null: "null" };

const pascalCase = (name) => name.replace(/(?:^|[^A-Za-z0-9]+)(.?)/g, (_, first) => first.toUpperCase());
const quoted = (name) => (/^[A-Za-z_]\w*$/.test(name) ? name : JSON.stringify(name));
const union = (types) => [...new Set(types)].join(" | ") || "never";
const grouped = (type) => (/ [|&] /.test(type) ? `(${type})` : type);
const block = (lines) => `{\n${lines.join("\n").replace(/^/gm, INDENT)}\n}`;
const comment = (text) => (text ? `/** ${text.replace(/\s+/g, " ").replaceAll("*/", "* /")} */\n` : "");

/**
 * The named types. Rust modules reuse names such as `Status`, so each gets a placeholder until all are known,
 * and then those that clash take the prefix of the area that uses them most.
 */
class Aliases {
  #all = [];

  add(area, rustName, type) {
    if (Object.values(SCALARS).includes(type)) return type;
    let index = this.#all.findIndex((alias) => alias.rustName === rustName && alias.type === type);
    if (index < 0) index = this.#all.push({ rustName, type, uses: new Map() }) - 1;
    const { uses } = this.#all[index];
    uses.set(area, (uses.get(area) ?? 0) + 1);
    return `§${index}§`;
  }

  /** Names the placeholders in `sections`, and adds the declarations. */
  complete(sections) {
    const names = [];
    for (const { rustName, uses } of this.#all) {
      const clashes = this.#all.filter((alias) => alias.rustName === rustName).length > 1;
      const [[area]] = [...uses].sort((a, b) => b[1] - a[1]);
      const base = pascalCase(clashes ? `${area}_${rustName}` : rustName);
      let name = base;
      for (let count = 2; names.includes(name); count++) name = `${base}${count}`;
      names.push(name);
    }
    const declarations = this.#all.map(({ type }, index) => `type ${names[index]} = ${type};`);
    return `${[...sections, ...declarations].join("\n\n")}\n`.replace(/§(\d+)§/g, (_, index) => names[index]);
  }
}

function translate(root, area, aliases) {
  function object({ properties = {}, required = [], additionalProperties }) {
    const lines = Object.entries(properties).map(
      ([name, field]) =>
        `${comment(field.description)}${quoted(name)}${required.includes(name) ? "" : "?"}: ${type(field)};`,
    );
    if (lines.length) return block(lines);
    return additionalProperties ? `{ [name: string]: ${type(additionalProperties)} }` : "object";
  }

  function plain(kind, schema) {
    if (kind === "object") return object(schema);
    if (kind === "array" && schema.prefixItems) return `[${schema.prefixItems.map(type).join(", ")}]`;
    if (kind === "array") return `${grouped(type(schema.items ?? true))}[]`;
    if (kind in SCALARS) return SCALARS[kind];
    throw new Error(`${area}: unknown type ${kind}`);
  }

  function reference(pointer) {
    const name = decodeURIComponent(pointer.replace("#/$defs/", ""));
    if (!root.$defs?.[name]) throw new Error(`${area}: cannot follow ${pointer}`);
    return aliases.add(area, name, type(root.$defs[name]));
  }

  function type(schema) {
    if (typeof schema === "boolean") return schema ? "unknown" : "never";
    if ("const" in schema) return JSON.stringify(schema.const);
    if (schema.enum) return union(schema.enum.map((value) => JSON.stringify(value)));
    const parts = [
      schema.$ref && reference(schema.$ref),
      schema.type && union([schema.type].flat().map((kind) => plain(kind, schema))),
      ...[schema.oneOf, schema.anyOf].map((choices) => choices && union(choices.map(type))),
      ...(schema.allOf ?? []).map(type),
    ].filter(Boolean);
    return parts.length > 1 ? parts.map(grouped).join(" & ") : (parts[0] ?? "unknown");
  }

  const whole = type(root);
  return root.title && whole.includes("\n") ? aliases.add(area, root.title, whole) : whole;
}

export function schemaToTypes({ operations, topics }) {
  const aliases = new Aliases();
  const sorted = [...operations].sort((a, b) => (a.op < b.op ? -1 : 1));
  const operationLines = sorted.map(({ op, access, request, result }) => {
    const [requestType, resultType] = [request, result].map((root) => translate(root, op.split(".")[0], aliases));
    return `${quoted(op)}: { access: "${access}"; request: ${requestType}; result: ${resultType} };`;
  });
  // A topic may be listed once for each kind of campaign.
  const topicLines = [...new Set(topics.map(({ topic }) => topic))].sort().map((kind) => {
    const [state, event] = ["state", "event"].map((part) => {
      const roots = topics.filter(({ topic }) => topic === kind).map((entry) => entry[part]);
      return union(roots.filter((root) => root && root.type !== "null").map((root) => translate(root, kind, aliases)));
    });
    return `${quoted(kind)}: { state: ${state}; event: ${event} };`;
  });
  const keyed = sorted.filter(({ request }) => request.properties?.key).map(({ op }) => `${INDENT}"${op}",`);

  return aliases.complete([
    "// Generated from the server's wire types by `npm run generate`. Do not edit.",
    `export interface Operations ${block(operationLines)}`,
    `export interface Topics ${block(topicLines)}`,
    `/** The operations that take a \`key\`. */\nexport const KEYED: readonly string[] = [\n${keyed.join("\n")}\n];`,
  ]);
}
