// The payment for the latest packet that was made here, kept so that paying can resume after a reload.

import { recall, remember } from "../../shared/storage";
import type { Payment } from "../pay";

const KEY = "unpaid_packet";

export function rememberPayment(packet: string, payment: Payment): void {
  remember(KEY, JSON.stringify({ packet, payment }));
}

export function paymentFor(packet: string): Payment | undefined {
  const kept = JSON.parse(recall(KEY) ?? "{}") as { packet?: string; payment?: Payment };
  return kept.packet === packet ? kept.payment : undefined;
}
