import { runParts } from "./harness/report.js";
import { durability } from "./load/durability.js";
import { limits, proportion } from "./load/limits.js";
import { disconnects, flat, stalled } from "./load/memory.js";

await runParts({ stalled, disconnects, flat, limits, proportion, durability });
