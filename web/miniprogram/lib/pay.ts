import type { ResultOf } from "rallycast-client";

import { client } from "./client";

/** Only the topic's state proves a payment: what `wx.requestPayment` reports does not. */
export async function pay({ id, params }: ResultOf<"packet.create">["payment"]): Promise<void> {
  if ((params as { cashier?: string } | null)?.cashier === "sandbox") await client.call("sandbox.pay", { payment: id });
  else await wx.requestPayment(params as WechatMiniprogram.RequestPaymentOption);
}
