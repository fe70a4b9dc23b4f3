// Turns webhooks into text messages, as proto-docs/webhooks.md describes. Node 18 or later.

import { createServer } from "node:http";
import { text } from "node:stream/consumers";

import { signer } from "./signing.mjs";

const { isSigned } = signer("RALLYCAST_WEBHOOK_SECRET");
const port = process.env.PORT ?? 8091;
const templates = {
  nearly_your_turn: ({ rank }) => `快到您了，当前排在第 ${rank} 位。`,
  won: ({ number }) => `恭喜，您的 ${number} 号获得免单！`,
};
// A webhook may come twice. Keep these ids in your database.
const sent = new Set();

// Look up the user's phone number and call your SMS provider here.
async function sendSms(user, message) {
  console.log(`SMS to ${user}: ${message}`);
}

async function statusFor(request) {
  const [body, id] = [await text(request), request.headers["webhook-id"]];
  if (!isSigned(request.headers, body)) return 401;
  const { type, data } = JSON.parse(body);
  if (type in templates && !sent.has(id)) {
    await sendSms(data.user, templates[type](data));
    sent.add(id);
  }
  return 204;
}

createServer(async (request, response) => {
  const status = await statusFor(request).catch((error) => console.error(error));
  response.writeHead(status ?? 500).end();
}).listen(port, "127.0.0.1", () => console.log(`listening on 127.0.0.1:${port}`));
