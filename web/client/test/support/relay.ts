import { connect, createServer, type Socket } from "node:net";

import { Loopback } from "./loopback.js";

interface Pair {
  sockets: Socket[];
  isWebSocket: boolean;
  /** Which bytes vanish without any error. */
  loses?: "replies" | "all";
}

/** A TCP proxy in front of a test's server, which fails in the ways that networks do. */
export class Relay extends Loopback {
  mode: "passing" | "down" | "silent" | "blocking_sockets" = "passing";
  handshakes = 0;
  private readonly pairs = new Set<Pair>();
  protected readonly listener = createServer((socket) => this.accept(socket));

  constructor(private readonly server: { port: number }) {
    super();
  }

  get webSockets(): number {
    return [...this.pairs].filter((pair) => pair.isWebSocket).length;
  }

  /** From now on, on the connections that are open. */
  lose(what: Pair["loses"]): void {
    for (const pair of this.pairs) pair.loses = what;
  }

  dropAll(): void {
    for (const pair of this.pairs) this.drop(pair);
  }

  override stop(): void {
    super.stop();
    this.dropAll();
  }

  private drop(pair: Pair): void {
    this.pairs.delete(pair);
    for (const socket of pair.sockets) socket.destroy();
  }

  private accept(near: Socket): void {
    if (this.mode === "down") {
      near.destroy();
      return;
    }
    const far = connect(this.server.port, "127.0.0.1");
    const pair: Pair = { sockets: [near, far], isWebSocket: false, loses: this.mode === "silent" ? "all" : undefined };
    this.pairs.add(pair);
    near.on("data", (bytes) => {
      if (bytes.includes("GET /v1/ws")) {
        this.handshakes++;
        pair.isWebSocket = true;
        if (this.mode === "blocking_sockets") {
          pair.loses = "all";
          near.end("HTTP/1.1 403 Forbidden\r\ncontent-length: 0\r\n\r\n");
        }
      }
      if (pair.loses !== "all") far.write(bytes);
    });
    far.on("data", (bytes) => pair.loses ?? near.write(bytes));
    far.on("close", () => pair.loses ?? near.end());
    near.on("close", () => this.drop(pair));
    for (const socket of pair.sockets) socket.on("error", () => undefined);
  }
}
