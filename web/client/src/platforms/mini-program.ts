import type { Platform } from "../platform.js";

interface SocketTask {
  send(options: { data: string; fail: () => void }): void;
  close(options: { fail: () => void }): void;
  onOpen(listener: () => void): void;
  onMessage(listener: (message: { data: unknown }) => void): void;
  onClose(listener: () => void): void;
  onError(listener: () => void): void;
}

/** What the client uses of WeChat's `wx` or uni-app's `uni`. */
export interface MiniProgramApi {
  connectSocket(options: { url: string; timeout: number; multiple: boolean; fail: () => void }): SocketTask;
  request(options: {
    url: string;
    method: "POST";
    header: Record<string, string>;
    data: string;
    timeout: number;
    success: (response: { data: unknown }) => void;
    fail: (cause: unknown) => void;
  }): unknown;
  onAppShow?(listener: () => void): void;
  offAppShow?(listener: () => void): void;
  onNetworkStatusChange(listener: () => void): void;
  offNetworkStatusChange(listener: () => void): void;
}

/** For WeChat, pass `wx`. For uni-app, pass `uni`. */
export function miniProgram(api: MiniProgramApi): Platform {
  return {
    openSocket(url, listeners, timeout) {
      const fail = () => void setTimeout(listeners.close, 0);
      // Without a callback, uni-app returns a promise in place of the task. Alipay needs `multiple`.
      const task = api.connectSocket({ url, timeout, multiple: true, fail });
      let isClosed = false;
      const close = () => {
        isClosed = true;
        task.close({ fail });
      };
      // Closing before it is open may do nothing, and the socket would then hold one of five slots.
      task.onOpen(() => (isClosed ? close() : listeners.open()));
      task.onMessage((message) => listeners.message(message.data));
      task.onClose(listeners.close);
      task.onError(listeners.close);
      return { send: (data) => task.send({ data, fail }), close };
    },

    post: (url, header, data, timeout) =>
      new Promise((resolve, fail) => {
        // The host parses a JSON body, and no `dataType` that stops it is common to all hosts.
        const success = (response: { data: unknown }) => resolve(JSON.stringify(response.data));
        api.request({ url, method: "POST", header, data, timeout, success, fail });
      }),

    onWake(wake) {
      const replace = () => wake(true);
      api.onAppShow?.(replace);
      api.onNetworkStatusChange(replace);
      return () => {
        api.offAppShow?.(replace);
        api.offNetworkStatusChange(replace);
      };
    },
  };
}
