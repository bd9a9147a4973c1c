// Loaded ahead of the server that the plugin starts.
const [major, minor] = process.versions.node.split(".").map(Number);
if (major < 20 || (major === 20 && minor < 19)) {
  console.error(`tokentape needs Node 20.19 or later, and the one on PATH is ${process.version}.`);
  process.exit(2);
}

// Standard input ends when pytest does, even if it is killed.
process.stdin.unref().once("readable", () => process.emit("SIGTERM"));
