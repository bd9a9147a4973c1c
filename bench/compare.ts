import type { RequestListener } from "node:http";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { exchanges } from "../test/support/corpus.js";
import {
  aimock,
  aimockWith,
  mockServer,
  mockServerWith,
  talkback,
  wiremock,
  wiremockWith,
} from "./harness/peers.js";
import { figure, row, runParts, table } from "./harness/report.js";
import { type Contender, type Running, recorder, tokentape, withServer } from "./harness/servers.js";
import { withUpstream } from "./harness/upstream.js";
import { requestBytes, sendOnce, textOf, Wire } from "./harness/wire.js";
import { newFolder, requestOf, stubOf, stubsIn, writeCassettes } from "./harness/workload.js";

/** Each tool as a recorder in front of `upstream`, and then as a player of what it stored. */
function recordersAndPlayers(upstream: string): (Contender | undefined)[][] {
  const [ours, fixtures, tapes, root] = [newFolder(), newFolder(), newFolder(), newFolder()];
  const expectations = join(newFolder(), "recorded.json");
  const persisting = [
    "persistRecordedExpectations=true",
    `persistedRecordedExpectationsPath=${expectations}`,
  ];
  return [
    [recorder(ours, upstream, { keepFailures: true }), tokentape(ours, { speed: 1, strict: true })],
    [
      aimock(fixtures, "--record", "--provider-openai", upstream, "--provider-anthropic", upstream),
      aimock(fixtures),
    ],
    [talkback(tapes, upstream), talkback(tapes)],
    [wiremock(root, "--proxy-all", upstream, "--record-mappings"), wiremock(root)],
    [
      mockServer("--proxy-to", upstream, ...persisting.map((setting) => `-Dmockserver.${setting}`)),
      mockServer("--init", expectations),
    ],
  ];
}

/** For each tool: what `use` gives while recording from `provider`, and on replay. */
function roundTrips<Result>(
  provider: RequestListener,
  use: (server: Running) => Promise<Result>,
): Promise<{ recording: Result; replay: Result }[]> {
  return withUpstream(provider, async (url) => {
    const results = [];
    for (const [recorder, player] of recordersAndPlayers(url)) {
      if (!recorder || !player) continue;
      let port = 0;
      const recording = await withServer(recorder, (server) => {
        port = server.port;
        // Some tools write their files after the response.
        return use(server).finally(() => sleep(recorder.program ? 3000 : 200));
      });
      // MockServer matches the Host header that it recorded.
      results.push({ recording, replay: await withServer({ ...player, port }, use) });
    }
    return results;
  });
}

async function realStreams(): Promise<void> {
  const streams = exchanges.filter(
    ({ host, format, tags }) =>
      /^api\.(openai|anthropic)\.com$/.test(host) && format !== "completions" && tags.includes("stream"),
  );
  const same: number[] = [];
  const errorsKept: number[] = [];
  const failed = streams.filter(({ tags }) => tags.includes("in-stream-error"));
  // A tool may take two requests that end alike for the same, so those go to separate servers.
  const rounds: (typeof streams)[] = [];
  const counts = new Map<string, number>();
  for (const exchange of streams) {
    const { messages, input } = exchange.request.body as { messages?: unknown; input?: unknown };
    const last = JSON.stringify([messages ?? input].flat().at(-1));
    const round = counts.get(last) ?? 0;
    counts.set(last, round + 1);
    rounds[round] = [...(rounds[round] ?? []), exchange];
  }
  for (const round of rounds) {
    let response = round[0]?.response as (typeof streams)[number]["response"];
    const results = await roundTrips(
      (_request, outgoing) => outgoing.writeHead(response.status, response.headers).end(response.body),
      async ({ url, prefix }) => {
        const headers = { "content-type": "application/json", authorization: "Bearer test" };
        const texts: string[] = [];
        for (const exchange of round) {
          const { path, body } = exchange.request;
          response = exchange.response;
          const answer = await fetch(url + prefix + path, {
            method: "POST",
            headers,
            body: JSON.stringify(body),
          });
          texts.push(await answer.text());
        }
        return texts;
      },
    );
    results.forEach(({ replay }, tool) => {
      round.forEach((exchange, index) => {
        const text = replay[index] as string;
        same[tool] = (same[tool] ?? 0) + Number(text === exchange.response.body);
        errorsKept[tool] =
          (errorsKept[tool] ?? 0) + Number(failed.includes(exchange) && /^data: .*"error"/m.test(text));
      });
    });
  }
  row(
    "Real OpenAI and Anthropic streams replayed byte for byte",
    ...same.map((count) => `${count} of ${streams.length}`),
  );
  row(
    "Real in-stream errors that replay as in-stream errors",
    ...errorsKept.map((count) => `${count} of ${failed.length}`),
  );
}

async function timing(): Promise<void> {
  const workload = { count: 1, events: 11 };
  const provider: RequestListener = async (_request, response) => {
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const [index, text] of stubOf(workload, 0).frames().entries()) {
      if (index > 0) await sleep(100);
      response.write(text);
    }
    response.end();
  };
  const results = await roundTrips(provider, async ({ port, prefix }) => {
    const wire = new Wire(port);
    const times: number[] = [];
    wire.onPiece = () => times.push(performance.now());
    await wire.send(requestBytes(prefix, requestOf(workload, 0)));
    wire.close();
    return `${Math.round((times.at(-1) ?? 0) - (times[0] ?? 0))} ms`;
  });
  row(
    "A 1,000 ms stream, first to last event: while recording",
    ...results.map(({ recording }) => recording),
  );
  row("The same, on replay with default settings", ...results.map(({ replay }) => replay));
}

async function emulation(): Promise<void> {
  const workload = { count: 1, events: 50 };
  const ask = (contender: Contender, body: object) =>
    withServer(contender, ({ port, prefix }) => sendOnce(port, requestBytes(prefix, body)));
  const compare = async (
    name: string,
    contenders: (Contender | undefined)[],
    body: object,
    read: (text: string, status: number) => string,
  ) => {
    const cells = [];
    for (const contender of contenders) {
      const answer = contender && (await ask(contender, body));
      cells.push(answer ? read(textOf(answer), answer.status) : "not tried");
    }
    row(name, ...cells);
  };
  const scripted = [
    tokentape(newFolder(), { rules: [{ when: "#000000", reply: "lorem a ".repeat(47) }] }),
    aimockWith(stubsIn(workload)),
    undefined,
  ];
  await compare(
    "A prompt with no fixture",
    [...scripted, wiremockWith(stubsIn(workload)), mockServerWith(stubsIn(workload))],
    requestOf(workload, 1),
    (_text, status) => `status ${status}`,
  );
  const limited = { ...requestOf(workload, 0), stream: false, max_tokens: 5 };
  const plain = mockServerWith(stubsIn(workload).map((stub) => ({ ...stub, body: limited })));
  await compare(
    "A scripted reply under `max_tokens: 5`",
    [...scripted, undefined, plain],
    limited,
    (text) => {
      const [{ message, finish_reason }] = JSON.parse(text).choices;
      return `${message.content.length} characters, \`${finish_reason}\``;
    },
  );
  const breaking = [
    tokentape(writeCassettes(workload), { faults: [{ type: "disconnect", after: 3 }] }),
    aimockWith(stubsIn(workload), { truncateAfterChunks: 3 }),
    undefined,
    undefined,
    undefined,
  ];
  await compare("Events delivered when told to break off after 3", breaking, requestOf(workload, 0), (text) =>
    figure(text.match(/^data: /gm)?.length ?? 0),
  );
}

await runParts({
  async rivals() {
    table("What each tool did", "Trial", "tokentape", "aimock", "talkback", "WireMock", "MockServer");
    for (const trial of [emulation, timing, realStreams]) await trial();
  },
});
