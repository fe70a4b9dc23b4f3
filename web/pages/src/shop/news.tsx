import { useEffect, useState } from "preact/hooks";
import type { EventOf } from "rallycast-client";

import { parseQuery } from "../shared/address";
import { reloadAll, useTopic } from "../shared/data";
import { t } from "../shared/language";
import { money } from "../shared/money";

const SHOWN_MS = 5000;

/** Undefined for what the open page shows anyway. */
function headline(event: EventOf<"me">): string | undefined {
  const page = parseQuery(location.search);
  if (event.type === "won" && page.campaign !== event.campaign) {
    return t("排到你了！请在「我的」中查看", "Your turn has come! See Rewards.");
  }
  if (event.type === "group_formed" && page.group !== event.group) return t("拼团成功！", "Your group is complete!");
  if (event.type === "group_failed" && page.group !== event.group) return t("拼团未成功", "Your group did not fill.");
  if (event.type === "refunded") {
    return t(`${money(event.amount_fen)} 已原路退回`, `${money(event.amount_fen)} has been refunded.`);
  }
  if (event.type === "withdrawal" && event.status === "failed") {
    return t("提现失败，金额已退回钱包", "The withdrawal failed. The money is back in your wallet.");
  }
  return undefined;
}

/** Tells of the shopper's own events on any page, and reloads what they may have changed. */
export function News() {
  const [news, setNews] = useState<{ text: string }>();
  useTopic("me", (event) => {
    const text = headline(event);
    if (text) setNews({ text });
    reloadAll();
  });
  useEffect(() => {
    const timer = setTimeout(() => setNews(undefined), SHOWN_MS);
    return () => clearTimeout(timer);
  }, [news]);
  return <div aria-live="polite">{news && <p class="toast">{news.text}</p>}</div>;
}
