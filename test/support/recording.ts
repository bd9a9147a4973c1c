import { scratchFolder } from "./folders.js";
import { tapeFor } from "./http.js";
import { startUpstream } from "./upstream.js";

/** A recorder in front of a loopback upstream. `replay()` ends both, and serves what was stored. */
export async function recording(respond, { cassettes = scratchFolder(), ...options } = {}) {
  const upstream = await startUpstream(respond);
  const tape = await tapeFor({ cassettes, record: "openai", upstream: upstream.url, ...options });
  const replay = async (replayOptions = {}) => {
    await tape.close();
    upstream.close();
    return tapeFor({ cassettes, ...replayOptions });
  };
  return { upstream, tape, cassettes, replay };
}

/** Answers each request with the next of these texts, as plain Chat JSON. A number is an error status. */
export function answering(...answers) {
  let count = 0;
  return (response) => {
    const answer = answers[Math.min(count++, answers.length - 1)];
    const isError = typeof answer === "number";
    response.writeHead(isError ? answer : 200, { "content-type": "application/json" });
    response.end(
      JSON.stringify(
        isError
          ? { error: { message: `failed ${answer}` } }
          : { choices: [{ message: { content: answer } }] },
      ),
    );
  };
}

export function gate() {
  let open: (value?: unknown) => void = () => {};
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { open, opened };
}
