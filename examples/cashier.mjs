// A cashier for Rallycast's `--cashier http`, as proto-docs/cashier.md describes. Node 18 or later.
// It moves no money and forgets everything when it stops. A real one calls its payment provider
// where this one uses its maps, and stores each payment and number before it answers.

import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

import { signer } from "./signing.mjs";

const { signedHeaders, isSigned } = signer("RALLYCAST_CASHIER_SECRET");
const port = process.env.PORT ?? 8090;
const callbackUrl = process.env.CALLBACK_URL ?? "http://127.0.0.1:8080/v1/cashier/callback";

const payments = new Map();
const transfers = new Map();

const actions = new Map([
  ["/payment.create", createPayment],
  ["/payment.query", ({ payment }) => payments.get(payment) ?? { status: "unknown" }],
  ["/payment.close", closePayment],
  ["/refund.create", (refund) => send("refund", refund)],
  ["/payout.create", (payout) => send("payout", payout)],
  ["/refund.query", queryTransfer],
  ["/payout.query", queryTransfer],
]);

function createPayment({ payment, amount_fen }) {
  if (!payments.has(payment)) payments.set(payment, { status: "pending", amount_fen });
  return { params: { pay_url: `http://127.0.0.1:${port}/pay/${payment}` } };
}

// An unknown id is remembered too, since its `payment.create` may still be on its way.
function closePayment({ payment }) {
  if (payments.get(payment)?.status !== "paid") payments.set(payment, { status: "closed" });
  return payments.get(payment);
}

// Stands in for the shopper paying at the provider.
function pay(payment) {
  const state = payments.get(payment);
  if (state?.status === "pending") {
    Object.assign(state, { status: "paid", transaction: randomUUID() });
    callBack({ type: "payment", payment, ...state });
  }
  return state;
}

// A number moves money once, however often it comes.
function send(type, { number, user, amount_fen }) {
  if (!transfers.has(number)) {
    transfers.set(number, { status: "succeeded", transaction: randomUUID() });
    console.log(`${type} of ${amount_fen} fen to ${user}`);
    callBack({ type, number, ...transfers.get(number) });
  }
  return {};
}

function queryTransfer({ number }) {
  return transfers.get(number) ?? { status: "unknown" };
}

// Not retried: Rallycast's queries make up for a lost callback.
async function callBack(message) {
  const body = JSON.stringify(message);
  const answer = await fetch(callbackUrl, { method: "POST", headers: signedHeaders(randomUUID(), body), body }).then(
    (response) => response.status,
    (error) => error.message,
  );
  console.log(`${message.type} callback: ${answer}`);
}

async function answer(request, response) {
  const [{ url, method, headers }, body] = [request, await text(request)];
  if (method !== "POST") return response.writeHead(405).end();
  if (url.startsWith("/pay/")) {
    const state = pay(url.slice("/pay/".length));
    return response.writeHead(state ? 200 : 404).end(`${state?.status ?? "no such payment"}\n`);
  }
  if (!isSigned(headers, body)) return response.writeHead(401).end();
  if (!actions.has(url)) return response.writeHead(404).end();
  const reply = JSON.stringify(actions.get(url)(JSON.parse(body)));
  response.writeHead(200, signedHeaders(headers["webhook-id"], reply)).end(reply);
}

createServer((request, response) =>
  answer(request, response).catch((error) => {
    console.error(error);
    response.destroy();
  }),
).listen(port, "127.0.0.1", () => console.log(`listening on 127.0.0.1:${port}`));
