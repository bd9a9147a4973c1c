import { runCli } from "./cli.js";
import { scratchFolder, writeFile } from "./folders.js";

/** Runs a command under `serve`, where each provider answers with its own name. Returns the lines that it prints. */
export async function servedLines(command, providers) {
  const rules = providers.map((provider) => ({ when: { provider, prompt: "Hi" }, reply: provider }));
  const cwd = scratchFolder();
  const config = writeFile(cwd, "config.json", { rules });
  // The developer's own project would send Google's clients looking for credentials.
  const env = {
    GOOGLE_CLOUD_PROJECT: undefined,
    GOOGLE_CLOUD_LOCATION: undefined,
    NO_GCE_CHECK: "true",
    METADATA_SERVER_DETECTION: "none",
  };
  const { status, stdout, stderr } = await runCli(
    ["serve", "--port", "0", "--config", config, "--", ...command],
    { env, cwd },
  );
  if (status !== 0) throw new Error(stderr);
  return stdout.trim().split("\n");
}
