import { runParts } from "./harness/report.js";
import { holdUps } from "./speed/hold-ups.js";
import { media } from "./speed/media.js";
import { paced } from "./speed/paced.js";
import { hosts, protocols } from "./speed/protocols.js";
import { pytest } from "./speed/pytest.js";
import { recording } from "./speed/recording.js";
import { lookup, repeated } from "./speed/repeated.js";
import { startup } from "./speed/startup.js";
import { longSuites, oldFormat, peers, storage, suites } from "./speed/suites.js";
import { sweep } from "./speed/sweep.js";
import { upkeep } from "./speed/upkeep.js";
import { voice } from "./speed/voice.js";

await runParts({
  suites,
  long: longSuites,
  peers,
  storage,
  "old-format": oldFormat,
  pytest,
  upkeep,
  sweep,
  protocols,
  hosts,
  media,
  voice,
  repeated,
  lookup,
  paced,
  "hold-ups": holdUps,
  recording,
  startup,
});
