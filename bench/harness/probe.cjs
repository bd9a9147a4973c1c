// Preloaded into every server under test, to report what it uses.
const { existsSync, readFileSync } = require("node:fs");

// On Linux, maxRSS starts from the parent's size.
function peakRss() {
  const status = existsSync("/proc/self/status") ? readFileSync("/proc/self/status", "utf8") : "";
  return (/VmHWM:\s*(\d+)/.exec(status)?.[1] ?? process.resourceUsage().maxRSS) * 1024;
}

process.on("message", (wantsCollection) => {
  // Buffers that one collection finds dead are still counted until the next.
  for (let pass = 0; wantsCollection && pass < 2; pass++) globalThis.gc();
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
