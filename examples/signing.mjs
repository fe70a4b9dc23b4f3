// Standard Webhooks signatures. The `standardwebhooks` libraries do the same in most languages.

import { createHmac, timingSafeEqual } from "node:crypto";

const MAX_SKEW_S = 300;

// `variable` names the environment variable that holds the secret.
export function signer(variable) {
  const secret = process.env[variable];
  if (!secret?.startsWith("whsec_")) throw new Error(`set ${variable} to the server's whsec_… secret`);
  const key = Buffer.from(secret.slice("whsec_".length), "base64");
  const signature = (id, timestamp, body) =>
    `v1,${createHmac("sha256", key).update(`${id}.${timestamp}.${body}`).digest("base64")}`;

  function signedHeaders(id, body) {
    const timestamp = String(Math.floor(Date.now() / 1000));
    return {
      "content-type": "application/json",
      "webhook-id": id,
      "webhook-timestamp": timestamp,
      "webhook-signature": signature(id, timestamp, body),
    };
  }

  function isSigned({ "webhook-id": id, "webhook-timestamp": timestamp, "webhook-signature": given = "" }, body) {
    const expected = Buffer.from(signature(id, timestamp, body));
    const isRight = (one) => Buffer.byteLength(one) === expected.length && timingSafeEqual(Buffer.from(one), expected);
    return Math.abs(Date.now() / 1000 - timestamp) <= MAX_SKEW_S && given.split(" ").some(isRight);
  }

  return { signedHeaders, isSigned };
}
