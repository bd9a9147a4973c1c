import { expect, test } from "vitest";
import { hasCorpus, wideExchanges } from "../support/corpus.js";
import { scratchFolder } from "../support/folders.js";
import { rawRequest, tapeFor } from "../support/http.js";
import { startUpstream } from "../support/upstream.js";

test.skipIf(!hasCorpus)(
  "every answer in the wide corpus replays unchanged, unless it holds a real secret",
  { timeout: 300_000 },
  async () => {
    const corpus = wideExchanges();
    const bytesOf = ({ body, base64 }) =>
      base64
        ? Buffer.from(base64, "base64")
        : Buffer.from(typeof body === "string" ? body : JSON.stringify(body ?? ""));
    const upstream = await startUpstream((response, { headers }) => {
      const { status, type, ...content } = corpus[Number(headers["x-exchange"])].response;
      response.writeHead(status, type ? { "content-type": type } : {}).end(bytesOf(content));
    });
    const send = ({ url }, index) => {
      const { method, path, type, ...content } = corpus[index].request;
      const headers = { "content-type": type || "application/json", "x-exchange": index };
      return rawRequest(`${url}/s/exchange-${index}/corpus${path}`, {
        method,
        headers,
        body: method === "GET" ? undefined : bytesOf(content),
      });
    };
    const cassettes = scratchFolder();
    const recorder = await tapeFor({
      cassettes,
      record: "corpus",
      upstream: upstream.url,
      keepFailures: true,
    });
    for (const index of corpus.keys()) await send(recorder, index);
    await recorder.close();

    const tape = await tapeFor({ cassettes, strict: true, speed: "max" });
    const changed: string[] = [];
    for (const [index, { response }] of corpus.entries()) {
      const [recorded, replayed] = [
        bytesOf(response).toString("latin1"),
        (await send(tape, index)).bytes.toString("latin1"),
      ];
      const at = [...recorded].findIndex((sign, offset) => sign !== replayed[offset]);
      if (recorded !== replayed)
        changed.push(
          `${index} ${corpus[index].request.path}: ${recorded.slice(Math.max(0, at - 50), at + 40)} => ${replayed.slice(at, at + 40)}`,
        );
    }
    expect(changed).toEqual([]);
  },
);
