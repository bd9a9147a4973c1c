import { duration, wholeFault, wholeSchema } from "../kind.js";

const DEFAULT_MS = 1000;

export const delay = wholeFault({
  schema: () =>
    wholeSchema("delay", "Waits before sending the headers.", {
      ms: duration().optional().describe(`How late, in real time. Default: ${DEFAULT_MS}.`),
    }),
  stage: "head",
  isHarmless: true,
  apply: (reply, { reached }, { ms = DEFAULT_MS }) => ({
    ...reply,
    headMarkers: [{ reached, pause: { ms, heartbeats: false } }, ...(reply.headMarkers ?? [])],
  }),
});
