// What every screen knows about the shop. The shell loads it before it shows any.

import type { ResultOf } from "rallycast-client";

import { client } from "../shared/connection";
import { t } from "../shared/language";
import { session } from "./session";

export const MAX_PAGE = 200;

export let server: ResultOf<"server.get">;
/** Names by id. An account may be given a store that has no name yet. */
export let storeNames: Record<string, string>;

export async function loadShop(): Promise<true> {
  const names = new Map(session.account.stores.map((store) => [store, store]));
  server = await client.call("server.get");
  for (let after: string | null | undefined; after !== null;) {
    const page = await client.call("store.list", { after, limit: MAX_PAGE });
    for (const { store, name } of page.items) names.set(store, name);
    after = page.next;
  }
  storeNames = Object.fromEntries(names);
  return true;
}

export function storeName(store: string | null | undefined): string {
  if (!store) return t("未指定门店", "No store");
  return Object.hasOwn(storeNames, store) ? (storeNames[store] ?? store) : store;
}

export function describeStores(stores: string[] | null | undefined): string {
  if (!stores) return t("全部门店", "Every store");
  if (stores.length > 3) return t(`${stores.length} 家门店`, `${stores.length} stores`);
  return stores.map(storeName).join(t("、", ", "));
}

/** Undefined unless there is exactly one. */
export function onlyStore(): string | undefined {
  const stores = Object.keys(storeNames);
  return stores.length === 1 ? stores[0] : undefined;
}
