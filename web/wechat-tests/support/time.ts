import { dayOf } from "../stand-in/beijing.js";
import type { Shop } from "./shop.js";

export const HOUR_MS = 3_600_000;
export const DAY_MS = 24 * HOUR_MS;

/** Spares a job its wait, which is a minute for an old transfer. One that is running or parked is left alone. */
export async function hasten(shop: Shop, id: string): Promise<void> {
  const waiting = `due_at_ms BETWEEN ${Date.now() + 10_000} AND ${Date.now() + HOUR_MS}`;
  await shop.server.sql(`UPDATE jobs SET due_at_ms = 0 WHERE id = '${id}' AND ${waiting}`);
}

/** A restart rebuilds Redis, deadlines included, from the ledger. */
export async function expirePackets(shop: Shop): Promise<void> {
  await shop.server.sql(`UPDATE packets SET expires_at_ms = ${Date.now()}`);
  await shop.restart();
}

export async function ageWithdrawal(shop: Shop, withdrawal: string, ageMs: number): Promise<void> {
  const transfer = shop.wechat.transfers.all.get(withdrawal);
  if (transfer) transfer.createdAtMs -= ageMs;
  await shop.server.sql(`UPDATE transfers SET created_at_ms = created_at_ms - ${ageMs} WHERE id = '${withdrawal}'`);
}

/**
 * Dates every payment and refund, in the ledger and at WeChat, at 01:00 in Beijing three days ago, and gives that day.
 * In UTC it is the day before.
 */
export async function moveToPastDay(shop: Shop): Promise<string> {
  const day = dayOf(Date.now() - 3 * DAY_MS);
  const atMs = Date.parse(`${day}T01:00:00+08:00`);
  for (const order of shop.wechat.orders.all.values()) order.paidAtMs &&= atMs;
  for (const refund of shop.wechat.refunds.all.values()) refund.createdAtMs = atMs;
  await shop.server.sql(`
    UPDATE payments SET created_at_ms = ${atMs}, paid_at_ms = ${atMs} WHERE status = 'paid';
    UPDATE transfers SET created_at_ms = ${atMs}, ended_at_ms = ${atMs};`);
  return day;
}
