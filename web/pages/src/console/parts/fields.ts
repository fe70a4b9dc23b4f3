// A form is a list of fields, each a path into a request. Its state is the text of each.

import { RallycastError } from "rallycast-client";

import { t } from "../../shared/language";
import type { Wording } from "../../shared/refusals";
import { type Input, Invalid } from "./inputs";

export type Texts = Record<string, string | undefined>;
export type Json = Record<string, unknown>;

export interface Field {
  /** Such as `queue.release.mode`. One that starts with `$` only steers the form, and is not sent. */
  path: string;
  label: string;
  input: Input;
  hint?: string;
  /** Makes the field optional, and says what leaving it blank means. */
  blank?: string;
  isFixed?: boolean;
  attributes?: Record<string, string>;
  /** A field that is not shown is not sent. */
  when?: (texts: Texts) => boolean;
  check?: (texts: Texts) => string | false;
  /** Shown in place of the server's message, when that names this field. */
  refused?: string;
  /** The error codes that are this field's fault. */
  codes?: Wording;
}

function isJson(value: unknown): value is Json {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function shown(fields: Field[], texts: Texts): Field[] {
  return fields.filter(({ when }) => when?.(texts) ?? true);
}

export function toTexts(fields: Field[], values: object): Texts {
  const texts: Texts = {};
  for (const { path, input, blank } of fields) {
    const value = path.split(".").reduce<unknown>((part, name) => (isJson(part) ? part[name] : undefined), values);
    if (value !== undefined && value !== null) texts[path] = input.show(value);
    else
      texts[path] =
        input.control === "select" && blank === undefined ? (Object.keys(input.options ?? {})[0] ?? "") : "";
  }
  return texts;
}

function put(into: Json, [name = "", ...rest]: string[], value: unknown): void {
  if (rest.length) put((into[name] ??= {}) as Json, rest, value);
  else into[name] = value;
}

/** `faults` are by path. */
export function toValues(fields: Field[], texts: Texts): { values: Json; faults: Texts } {
  const [values, faults]: [Json, Texts] = [{}, {}];
  for (const { path, input, blank, check } of shown(fields, texts)) {
    const text = texts[path] ?? "";
    try {
      const fault = text.trim() || blank !== undefined ? check?.(texts) : t("此项必填", "This is needed.");
      if (fault) faults[path] = fault;
      else if (text.trim() && !path.startsWith("$")) put(values, path.split("."), input.read(text));
    } catch (error) {
      if (!(error instanceof Invalid)) throw error;
      faults[path] = error.message;
    }
  }
  return { values, faults };
}

/** The JSON merge patch that turns `before` into `after`. */
export function changesBetween(before: Json, after: Json): Json {
  const changes: Json = {};
  for (const name of Object.keys({ ...before, ...after })) {
    const [old, fresh] = [before[name], after[name]];
    if (JSON.stringify(old) === JSON.stringify(fresh)) continue;
    changes[name] = isJson(old) && isJson(fresh) ? changesBetween(old, fresh) : (fresh ?? null);
  }
  return changes;
}

/** The field that a refusal is about, and what to say beside it. A server's message starts with a path. */
export function blame(fields: Field[], error: unknown): Texts {
  if (!(error instanceof RallycastError)) return {};
  const byCode = fields.find(({ codes }) => codes?.[error.code]);
  if (byCode) return { [byCode.path]: byCode.codes?.[error.code] };
  const [, named, message] = /^(?:changes: )?([\w.]+)(?:\[\d+\])?: (.*)/s.exec(error.message) ?? [];
  // A conflict names a field without its parents: `quota`.
  const places = fields.map((field) => ({ field, at: named ? `.${field.path}.`.indexOf(`.${named}.`) : -1 }));
  const field = (places.find(({ at }) => at === 0) ?? places.find(({ at }) => at > 0))?.field;
  return field ? { [field.path]: field.refused ?? message } : {};
}
