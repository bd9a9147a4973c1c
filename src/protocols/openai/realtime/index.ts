import type { Action } from "../../protocol.js";
import type { SocketProtocol } from "../../socket.js";

const socket: SocketProtocol = {
  isGreeting: ({ type }) => type === "session.created" || type === "session.updated",
};

export const REALTIME: readonly Action[] = [
  { method: "GET", upgrade: "websocket", usualPath: /\/realtime$/, socket },
];
