import { connectTape } from "../../src/index.js";
import { tapeFor } from "../support/http.js";

/** Each way to reach the scope service. `open` gives a fresh scope on a new server, and that server. */
export const INTERFACES = [
  {
    name: "the library",
    async open(options = {}) {
      const server = await tapeFor(options);
      return { server, tape: server.scope() };
    },
  },
  {
    name: "connectTape",
    async open(options = {}) {
      const server = await tapeFor(options);
      return { server, tape: await (await connectTape(server.url)).scope() };
    },
  },
];

/** The message of what an action throws or rejects with. */
export async function failureOf(action) {
  try {
    await action();
  } catch (error) {
    return error.message;
  }
  return undefined;
}
