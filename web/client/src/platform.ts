/** All that the client needs from its host, apart from timers. */
export interface Platform {
  /** May throw if the host has no sockets. Calls no listener before it has returned. */
  openSocket(url: string, listeners: SocketListeners, timeoutMs: number): Socket;
  /** Yields the response's body whatever its status, and rejects if there is none. Sends no cookies. */
  post(url: string, headers: Record<string, string>, body: string, timeoutMs: number): Promise<string>;
  /**
   * Calls `wake` when the app is shown or the network changes, with whether a socket is unlikely to have
   * survived that. Returns a function that stops it.
   */
  onWake?(wake: (isSocketLost: boolean) => void): () => void;
}

export interface SocketListeners {
  open: () => void;
  message: (data: unknown) => void;
  /** Also for a failure to open. May be called more than once. */
  close: () => void;
}

export interface Socket {
  send(text: string): void;
  close(): void;
}
