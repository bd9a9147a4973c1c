import { endShort } from "../endings.js";
import { always, placedFault, placedSchema } from "../kind.js";

export const truncate = placedFault({
  schema: () =>
    placedSchema("truncate", "Ends the body early and cleanly, with no error and no terminal event."),
  role: "end",
  withholds: always,
  apply: endShort,
});
