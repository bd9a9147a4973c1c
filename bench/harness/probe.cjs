// Preloaded into every server under test, to report what it uses.
process.on("message", (wantsCollection) => {
  if (wantsCollection) globalThis.gc();
  const { user, system } = process.cpuUsage();
  process.send({
    cpuMs: (user + system) / 1000,
    memory: process.memoryUsage(),
    peakRss: process.resourceUsage().maxRSS * 1024,
    timers: process.getActiveResourcesInfo().filter((kind) => kind === "Timeout" || kind === "Immediate")
      .length,
  });
});
process.channel.unref();
