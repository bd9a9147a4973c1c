import { breakOff } from "../endings.js";
import { always, placedFault, placedSchema } from "../kind.js";

export const reset = placedFault({
  schema: () => placedSchema("reset", "Resets the connection partway through the body."),
  role: "end",
  withholds: always,
  apply: (reply, injection) => breakOff(reply, injection, "reset"),
});
