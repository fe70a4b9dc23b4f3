// A page is named by its query, which survives a sign-in's redirects, as a fragment may not.

import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";

import { formatQuery, parseQuery, type Query } from "./address";

const NAVIGATED = "navigated";

export function go(query: Query): void {
  history.pushState(null, "", formatQuery(query));
  dispatchEvent(new Event(NAVIGATED));
  scrollTo(0, 0);
}

export function useQuery(): Query {
  const [search, setSearch] = useState(location.search);
  useEffect(() => {
    for (const event of [NAVIGATED, "popstate"]) addEventListener(event, () => setSearch(location.search));
  }, []);
  return parseQuery(search);
}

interface LinkProps {
  to: Query;
  class?: string;
  isCurrent?: boolean;
  children: ComponentChildren;
}

export function Link({ to, isCurrent, ...rest }: LinkProps) {
  const follow = (event: MouseEvent) => {
    if (event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    go(to);
  };
  return <a href={formatQuery(to)} aria-current={isCurrent ? "page" : undefined} onClick={follow} {...rest} />;
}
