import type { RunnerTask, RunnerTestCase } from "vitest";
import { folderName } from "../cassettes/names.js";

function titleOf({ name, suite }: RunnerTask): string {
  return suite ? `${titleOf(suite)} > ${name}` : name;
}

function testsIn(task: RunnerTask): RunnerTask[] {
  return task.type === "suite" ? task.tasks.flatMap(testsIn) : [task];
}

/** The path of the test's file, then its title. Running only some tests does not change it. */
export function folderOf(test: Readonly<RunnerTestCase>): string {
  const title = titleOf(test);
  // Some file systems do not tell upper case from lower.
  const earlier = testsIn(test.file)
    .filter((other) => titleOf(other).toLowerCase() === title.toLowerCase())
    .findIndex(({ id }) => id === test.id);
  const steps = [...test.file.name.split("/"), earlier > 0 ? `${title} #${earlier + 1}` : title];
  return steps.map(folderName).join("/");
}
