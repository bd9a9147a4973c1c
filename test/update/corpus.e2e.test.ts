import { expect, test } from "vitest";
import { exchanges, hasCorpus } from "../support/corpus.js";
import { scratchFolder } from "../support/folders.js";
import { post, tapeFor } from "../support/http.js";
import { startUpstream } from "../support/upstream.js";

const RULE = "Also be polite.";
const withRule = (system) =>
  Array.isArray(system) ? [...system, { type: "text", text: RULE }] : `${system ?? ""}\n${RULE}`;
const EDITS = {
  chat: (body) => ({ ...body, messages: [{ role: "system", content: RULE }, ...body.messages] }),
  messages: (body) => ({ ...body, system: withRule(body.system) }),
  responses: (body) => ({ ...body, instructions: withRule(body.instructions) }),
};

test.skipIf(!hasCorpus)(
  "every real answer is kept, byte for byte, over a changed system prompt",
  async () => {
    const corpus = exchanges.filter(
      ({ format, request, response }) =>
        format in EDITS && request.body && response.status === 200 && response.body,
    );
    const upstream = await startUpstream((response, { headers }) => {
      const recorded = corpus[Number(headers["x-exchange"])].response;
      response.writeHead(200, recorded.headers).end(recorded.body);
    });
    const cassettes = scratchFolder();
    const run = async (options, isEdited) => {
      const tape = await tapeFor({ cassettes, ...options });
      const answers = [];
      for (const [index, { id, format, request }] of corpus.entries()) {
        const scope = tape.scope({ folder: `exchange-${index}` });
        const body = isEdited ? EDITS[format](request.body) : request.body;
        const response = await post(`${scope.url}/corpus${request.path}`, body, {
          headers: { "x-exchange": `${index}` },
        });
        answers.push([id, response.status, await response.text()]);
        await scope.close({ passed: true });
      }
      await tape.close();
      return answers;
    };
    await run({ record: "corpus", upstream: upstream.url }, false);
    const replayed = await run({}, false);
    expect(replayed.filter(([, status]) => status === 200).length).toBeGreaterThan(50);
    const env = { TOKENTAPE_UPDATE: "1", TOKENTAPE_RUN_FILE: `${cassettes}/run` };
    for (const options of [{ env }, {}]) {
      const differing = (await run(options, true)).filter(
        ([, , text], index) => text !== replayed[index][2] && replayed[index][1] === 200,
      );
      expect(differing).toEqual([]);
    }
  },
);
