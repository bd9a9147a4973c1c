// Preloaded into every server under test, to report what it uses.
const { existsSync, readFileSync } = require("node:fs");

// On Linux, maxRSS starts from the parent's size.
function peakRss() {
  const status = existsSync("/proc/self/status") ? readFileSync("/proc/self/status", "utf8") : "";
  return (/VmHWM:\s*(\d+)/.exec(status)?.[1] ?? process.resourceUsage().maxRSS) * 1024;
}

function collect() {
  // Not on the command line, where it would make V8 pass over a compiled cache.
  require("node:v8").setFlagsFromString("--expose-gc");
  // Buffers that one collection finds dead are still counted until the next.
  require("node:vm").runInNewContext("gc(); gc()");
}

process.on("message", (wantsCollection) => {
  if (wantsCollection) collect();
  const { user, system } = process.cpuUsage();
  process.send({
    cpuMs: (user + system) / 1000,
    memory: process.memoryUsage(),
    peakRss: peakRss(),
    timers: process.getActiveResourcesInfo().filter((kind) => kind === "Timeout" || kind === "Immediate")
      .length,
  });
});
process.channel.unref();
