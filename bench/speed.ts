import { runParts } from "./harness/report.js";
import { commands } from "./speed/commands.js";
import { faulted, generated, masked, rules } from "./speed/emulated.js";
import { library } from "./speed/library.js";
import { cold, replay, scaling } from "./speed/replay.js";
import { startup } from "./speed/startup.js";
import { misses, paced, recording } from "./speed/timing.js";

await runParts({
  replay,
  scaling,
  cold,
  masked,
  rules,
  generated,
  faulted,
  paced,
  misses,
  recording,
  startup,
  library,
  commands,
});
