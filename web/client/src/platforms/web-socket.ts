import type { Socket, SocketListeners } from "../platform.js";

/** The standard `WebSocket`, or one like it, such as that of the package `ws`. */
export type WebSocketClass = new (url: string) => Socket & {
  addEventListener(type: "open" | "close" | "error", listener: () => void): void;
  addEventListener(type: "message", listener: (event: { data: unknown }) => void): void;
};

export function openWebSocket(Class: WebSocketClass, url: string, listeners: SocketListeners): Socket {
  const socket = new Class(url);
  socket.addEventListener("open", listeners.open);
  socket.addEventListener("message", (event) => listeners.message(event.data));
  socket.addEventListener("close", listeners.close);
  socket.addEventListener("error", listeners.close);
  return socket;
}
