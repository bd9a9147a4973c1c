import { spawnSync } from "node:child_process";
import { inProject } from "../harness/servers.js";

/** `PYTHON` names a Python that has the packages which the script lists. */
export async function pytest(): Promise<void> {
  console.log();
  const words = [inProject("bench/pytest_vcrpy.py")];
  const { status, error } = spawnSync(process.env.PYTHON ?? "python3", words, { stdio: "inherit" });
  if (error) console.log(`pytest is skipped: ${error.message}`);
  else if (status !== 0) process.exitCode = 1;
}
