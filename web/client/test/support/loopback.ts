import { once } from "node:events";
import { Server as HttpServer } from "node:http";
import type { AddressInfo, Server } from "node:net";

/** A test's own server, on a free loopback port. */
export abstract class Loopback {
  protected abstract readonly listener: Server;

  get url(): string {
    return `http://127.0.0.1:${(this.listener.address() as AddressInfo).port}`;
  }

  async start(): Promise<this> {
    await once(this.listener.listen(0, "127.0.0.1"), "listening");
    return this;
  }

  stop(): void {
    this.listener.close();
    if (this.listener instanceof HttpServer) this.listener.closeAllConnections();
  }
}
