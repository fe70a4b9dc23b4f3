// What the merchant's reports count. A count that is lost is not worth telling the shopper.

import { useEffect } from "preact/hooks";

import { client } from "../shared/connection";

export function track(campaign: string | undefined, event: "view" | "share"): void {
  if (campaign) client.call("campaign.track", { campaign, event }).catch(() => undefined);
}

export function useViewOf(campaign: string | undefined): void {
  useEffect(() => track(campaign, "view"), [campaign]);
}
