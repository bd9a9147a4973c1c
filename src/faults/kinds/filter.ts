import { finishEarly, needsFormat } from "../endings.js";
import { always, placedFault, placedSchema } from "../kind.js";

export const filter = placedFault({
  schema: () => placedSchema("filter", "Stops the answer early, as the provider's content filter does."),
  role: "end",
  withholds: always,
  objection: needsFormat,
  apply: (reply, injection) => finishEarly(reply, injection, "content_filter"),
});
