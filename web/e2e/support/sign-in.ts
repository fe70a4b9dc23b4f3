import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

/** Stands in for a merchant's site: its sign-in address, and an empty page on its origin. */
export class MerchantSite {
  /** What the next visitors are sent back with. */
  token?: string;
  readonly returnAddresses: string[] = [];

  private readonly listener = createServer((request, response) => {
    const returnTo = new URL(request.url ?? "", this.url).searchParams.get("return_to");
    if (returnTo) {
      this.returnAddresses.push(returnTo);
      response.writeHead(302, { location: this.token ? `${returnTo}#token=${this.token}` : returnTo });
    } else {
      response.writeHead(200, { "content-type": "text/html" });
    }
    response.end();
  });

  get url(): string {
    return `http://127.0.0.1:${(this.listener.address() as AddressInfo).port}`;
  }

  async start(): Promise<this> {
    await once(this.listener.listen(0, "127.0.0.1"), "listening");
    return this;
  }

  stop(): void {
    this.listener.close().closeAllConnections();
  }
}
