import { finishEarly, needsFormat } from "../endings.js";
import { always, placedFault, placedSchema } from "../kind.js";

export const length = placedFault({
  schema: () => placedSchema("length", "Stops the answer early, as the limit on output tokens does."),
  role: "end",
  withholds: always,
  objection: needsFormat,
  apply: (reply, injection) => finishEarly(reply, injection, "length"),
});
