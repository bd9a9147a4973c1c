import { appendFileSync } from "node:fs";
import { join } from "node:path";

/** Names a file to which every server, in any process, adds the cassettes that it uses. `prune` sets it. */
export const USAGE_VARIABLE = "TOKENTAPE_USAGE_FILE";

/** Each line is an absolute path, as a JSON string. It is written at once, since a test process may just exit. */
export function usageReporter(root: string, environment: NodeJS.ProcessEnv): (path: string) => void {
  const file = environment[USAGE_VARIABLE];
  return (path) => {
    if (file) appendFileSync(file, `${JSON.stringify(join(root, path))}\n`);
  };
}
