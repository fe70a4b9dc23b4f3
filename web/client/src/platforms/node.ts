import type { Platform } from "../platform.js";
import { openWebSocket, type WebSocketClass } from "./web-socket.js";

/** Before version 22, Node has no `WebSocket`: pass that of the package `ws`, or the client polls. */
export function node(Class?: WebSocketClass): Platform {
  return {
    openSocket: (url, listeners) => openWebSocket(Class ?? WebSocket, url, listeners),
    post: (url, headers, body, timeoutMs) =>
      fetch(url, { method: "POST", headers, body, signal: AbortSignal.timeout(timeoutMs) }).then((response) =>
        response.text(),
      ),
  };
}
