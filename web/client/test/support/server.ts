import { type ChildProcess, execFile, spawn } from "node:child_process";
import { createHmac, randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";

import { binary } from "../../scripts/binary.js";

const SECRET = "a secret for the client's tests alone";
const WEBHOOK_SECRET = `whsec_${Buffer.from(SECRET).toString("base64")}`;

export const BASE_ENV = {
  PATH: process.env.PATH,
  RALLYCAST_SECRET: SECRET,
  RALLYCAST_WEBHOOK_SECRET: WEBHOOK_SECRET,
  RALLYCAST_LOG_LEVEL: "error",
};

export function sign(claims: { sub: string } & Record<string, unknown>, ttlS = 3600, secret = SECRET): string {
  const encode = (part: object) => Buffer.from(JSON.stringify(part)).toString("base64url");
  const payload = { exp: Math.ceil(Date.now() / 1000 + ttlS), jti: randomUUID(), ...claims };
  const signed = `${encode({ alg: "HS256", typ: "JWT" })}.${encode(payload)}`;
  return `${signed}.${createHmac("sha256", secret).update(signed).digest("base64url")}`;
}

/** A real server on a free port, with a data folder and a Redis of its own. */
export class Server {
  port = 0;
  readonly folder = mkdtempSync(join(tmpdir(), "rallycast-"));
  /** Takes what the server writes to its log. */
  onLog: (text: Buffer) => void = (text) => process.stderr.write(text);
  private process?: ChildProcess;

  constructor(
    private readonly flags: string[] = [],
    private readonly command: "serve" | "demo" = "serve",
    private readonly env: Record<string, string | undefined> = {},
  ) {}

  get url(): string {
    return `http://127.0.0.1:${this.port}`;
  }

  async start(): Promise<this> {
    const flags = ["--listen", "127.0.0.1:0", "--data-dir", this.folder, ...this.flags];
    const env = { ...BASE_ENV, ...this.env };
    const child = spawn(binary, [this.command, ...flags], { env, stdio: ["ignore", "pipe", "pipe"] });
    child.stderr.on("data", this.onLog);
    this.process = child;
    await once(child, "spawn");
    for await (const line of createInterface(child.stdout)) {
      this.port = Number(/^listening on .*:(\d+)$/.exec(line)?.[1] ?? 0);
      if (this.port) return this;
    }
    throw new Error("the server did not start");
  }

  /** For what no operation does: to make the ledger's rows older, or to see a job that is not parked. */
  async sql(statements: string): Promise<string> {
    const file = join(this.folder, "ledger.sqlite");
    const { stdout } = await promisify(execFile)("sqlite3", ["-bail", "-cmd", ".timeout 30000", file, statements], {
      maxBuffer: Infinity,
    });
    return stdout.trim();
  }

  async stop(): Promise<void> {
    if (this.process?.kill("SIGTERM")) await once(this.process, "exit");
  }

  async remove(): Promise<void> {
    await this.stop();
    rmSync(this.folder, { recursive: true, force: true });
  }
}
