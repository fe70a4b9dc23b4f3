import type { Platform } from "../platform.js";
import { openWebSocket } from "./web-socket.js";

export function browser(): Platform {
  return {
    openSocket: (url, listeners) => openWebSocket(WebSocket, url, listeners),

    // Old televisions have no `fetch`, or one that cannot time out.
    post: (url, headers, body, timeoutMs) =>
      new Promise((resolve, reject) => {
        const request = new XMLHttpRequest();
        request.open("POST", url);
        request.timeout = timeoutMs;
        for (const name in headers) request.setRequestHeader(name, headers[name] as string);
        request.onload = () => resolve(request.responseText);
        request.onerror = request.ontimeout = request.onabort = reject;
        request.send(body);
      }),

    onWake(wake) {
      const { connection } = navigator as { connection?: Partial<EventTarget> };
      const check = () => {
        if (!document.hidden) wake(false);
      };
      const listen = (method: "addEventListener" | "removeEventListener") => {
        document[method]("visibilitychange", check);
        window[method]("pageshow", check);
        window[method]("online", replace);
        window[method]("offline", check);
        connection?.[method]?.("change", check);
      };
      const replace = () => wake(true);
      listen("addEventListener");
      return () => listen("removeEventListener");
    },
  };
}
