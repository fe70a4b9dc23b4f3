import { parseQuery } from "../shared/address";
import { recall, remember } from "../shared/storage";

/** The store whose code the shopper scanned last. */
export function currentStore(): string | undefined {
  const { store } = parseQuery(location.search);
  if (store) remember("store", store);
  return store ?? recall("store");
}
