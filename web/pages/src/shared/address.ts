import { config, serverUrl } from "./config";

export type Query = Record<string, string | undefined>;

/** Takes a `location.search` or a `location.hash`. Pairs that do not decode are dropped. */
export function parseQuery(text: string): Query {
  const query: Query = {};
  for (const pair of text.slice(1).split("&")) {
    const [name, value] = pair.split("=");
    try {
      if (name && value) query[name] = decodeURIComponent(value);
    } catch {
      continue;
    }
  }
  return query;
}

export function formatQuery(query: Query): string {
  const pairs = Object.keys(query).filter((name) => query[name]);
  return `?${pairs.map((name) => `${name}=${encodeURIComponent(query[name] ?? "")}`).join("&")}`;
}

/** A link for someone else. It is built afresh, so it cannot carry anything of the present address. */
export function publicLink(query: Query): string {
  return (config.public_url ?? serverUrl) + formatQuery(query);
}
