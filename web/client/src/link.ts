import { type Frame, parseFrame, type Refusal, type Send } from "./frames.js";
import type { Platform, Socket } from "./platform.js";
import type { Timer, Timing } from "./timing.js";

export interface Ending {
  error?: Refusal;
  /** The server said not to reconnect. */
  isFinal?: boolean;
  /** The token that an `unauthenticated` error is about. */
  token?: string;
}

interface Listeners {
  live(): void;
  /** The link has lasted a whole heartbeat. */
  steady(): void;
  push(frame: Frame): void;
  /** The server could not read one of the requests in flight, and so cannot say which. */
  unreadable(): void;
  ended(ending: Ending): void;
}

/** One socket, from opening to its end: signing in, request ids and the heartbeat. It never reconnects. */
export class Link {
  isLive = false;
  private isOpen = false;
  private hasEnded = false;
  private socket?: Socket;
  private token?: string;
  private acceptedToken?: string;
  private lastId = 0;
  private readonly inFlight = new Map<number, (reply?: Frame) => void>();
  private heartbeat: Timer;
  private silence: Timer;

  constructor(
    private readonly timing: Timing,
    private readonly listeners: Listeners,
  ) {}

  /** Ends at once without a token. */
  open(platform: Platform, url: string, token: string | undefined): void {
    if (this.hasEnded) return;
    if (!token) {
      this.end();
      return;
    }
    this.token ??= token;
    this.expectAnswer();
    try {
      const open = () => {
        this.isOpen = true;
        if (this.token) this.authenticate(this.token);
      };
      const message = (data: unknown) => this.receive(parseFrame(data));
      this.socket = platform.openSocket(url, { open, message, close: () => this.end() }, this.timing.silenceMs);
    } catch {
      this.end();
    }
  }

  authenticate(token: string): void {
    this.token = token;
    if (!this.isOpen) return;
    this.send("auth", { token }, (reply) => {
      if (!reply || reply.error) {
        this.end({ error: reply?.error, token });
        return;
      }
      this.acceptedToken = token;
      if (this.isLive) return;
      this.isLive = true;
      this.noteAnswer();
      this.scheduleHeartbeat();
      this.listeners.live();
    });
  }

  readonly send: Send = (op, fields, done) => {
    if (this.hasEnded) {
      done();
      return;
    }
    const id = ++this.lastId;
    this.inFlight.set(id, done);
    try {
      this.socket?.send(JSON.stringify({ ...fields, id, op }));
    } catch {
      this.end();
    }
  };

  /** Ends the link unless something arrives soon. */
  probe(answered?: () => void): void {
    this.expectAnswer();
    this.send("ping", {}, (reply) => reply && answered?.());
  }

  end(ending: Ending = {}): void {
    if (this.hasEnded) return;
    this.hasEnded = true;
    this.isLive = false;
    clearTimeout(this.heartbeat);
    clearTimeout(this.silence);
    this.socket?.close();
    this.inFlight.forEach((done) => done());
    this.listeners.ended(ending);
  }

  /** Pings go out even while pushes come in: a host may not answer the server's own pings. */
  private scheduleHeartbeat(): void {
    this.heartbeat = setTimeout(() => {
      this.scheduleHeartbeat();
      this.probe(() => this.listeners.steady());
    }, this.timing.heartbeatMs);
  }

  private expectAnswer(): void {
    this.silence ??= setTimeout(() => this.end(), this.timing.silenceMs);
  }

  private noteAnswer(): void {
    clearTimeout(this.silence);
    this.silence = undefined;
  }

  private receive(frame: Frame): void {
    if (this.hasEnded) return;
    if (this.isLive) this.noteAnswer();
    const { id, close, error } = frame;
    if (close) {
      // The culprit of `frame_too_large` is not sent on a socket again, so reconnecting is safe.
      const isTooLarge = close.reason === "frame_too_large";
      if (isTooLarge) this.listeners.unreadable();
      this.end({ error, isFinal: !close.reconnect && !isTooLarge, token: this.acceptedToken });
    } else if (id) {
      const done = this.inFlight.get(id);
      this.inFlight.delete(id);
      done?.(frame);
    } else if (frame.topic) {
      this.listeners.push(frame);
    } else if (error) {
      this.listeners.unreadable();
    }
  }
}
