import { basename } from "node:path";

/** Words that only start the next word, with their own flags. */
const LAUNCHER = String.raw`(?:(?:npx|bunx|pnpx|uvx|env|\w+=\S*|(?:npm|pnpm|yarn|bundle) exec|(?:uv|poetry|pipenv|pdm|hatch) run|pnpm|yarn|python[\d.]* -m|(?:ba)?sh -c)(?: -\S+)* )*`;
const RUNNERS = [
  "vitest|jest|mocha|ava|tap|pytest|py\\.test|unittest|nose2|tox|nox|rspec|phpunit",
  "(?:playwright|go|cargo|deno|bun|dotnet|mvn|gradlew?) test",
  "(?:npm|pnpm|yarn|bun)(?: run)? (?:t|test(?::\\S+)?)",
  "(?:node|tsx)(?: -\\S+)* --test",
];
const TEST_RUNNER = new RegExp(`^${LAUNCHER}(${RUNNERS.join("|")})(?: |$)`);

/** The test runner that a command starts, if it does. */
export function testRunnerIn(command: readonly string[]): string | undefined {
  const words = command.map((word) =>
    word.includes(" ") ? word : basename(word).replace(/\.(?:exe|cmd)$/, ""),
  );
  return TEST_RUNNER.exec(words.join(" ").slice(0, 1000))?.[1];
}
