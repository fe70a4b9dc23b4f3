import { createServer } from "node:http";

import { Loopback } from "../../client/test/support/loopback.js";

/** Stands in for a merchant's site: its sign-in address, and an empty page on its origin. */
export class MerchantSite extends Loopback {
  /** What the next visitors are sent back with. */
  token?: string;
  readonly returnAddresses: string[] = [];

  protected readonly listener = createServer((request, response) => {
    const returnTo = new URL(request.url ?? "", this.url).searchParams.get("return_to");
    if (returnTo) {
      this.returnAddresses.push(returnTo);
      response.writeHead(302, { location: this.token ? `${returnTo}#token=${this.token}` : returnTo });
    } else {
      response.writeHead(200, { "content-type": "text/html" });
    }
    response.end();
  });
}
