import { bytesOf, type Frame, markerFrame } from "../../core/frame.js";
import type { Framing } from "../../core/framing.js";
import { editNextEvents, headOf } from "../chains.js";
import { endShort } from "../endings.js";
import { always, placedFault, placedSchema } from "../kind.js";
import { editFrom } from "../position.js";

export const cut = placedFault({
  schema: () => placedSchema("cut", "Ends the body in the middle of an event."),
  role: "end",
  withholds: always,
  apply(reply, injection) {
    const { framing } = reply;
    if (!framing) return endShort(reply, injection);
    return editFrom(reply, injection.position, (rest) =>
      editNextEvents(rest, 1, ([event]) => ({
        frames: [
          markerFrame(event.at, { reached: injection.reached }),
          headOf(event, middleOfData(event, framing)),
        ],
        ending: "finish",
      })),
    );
  },
});

/** Where the data is encoded, or spans lines, the middle of the whole frame. */
function middleOfData(event: Frame, framing: Framing): number {
  const bytes = bytesOf(event);
  const data = Buffer.from(framing.decode(bytes)[0]?.data ?? "");
  const start = data.length > 0 ? bytes.lastIndexOf(data) : -1;
  return start === -1 ? Math.floor(bytes.length / 2) : start + Math.ceil(data.length / 2);
}
