import { breakOff } from "../endings.js";
import { always, placedFault, placedSchema } from "../kind.js";

export const disconnect = placedFault({
  schema: () => placedSchema("disconnect", "Closes the connection partway through the body."),
  role: "end",
  withholds: always,
  apply: (reply, injection) => breakOff(reply, injection, "close"),
});
