import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test, vi } from "vitest";
import { readCassettes, scratchFolder } from "../support/folders.js";
import { connect, converse, recorder, startProvider, urlOf } from "./support.js";

/** Greets, and answers each message, with the JSON that these give. */
function providerOf(greet, answer = (said, _session) => ({ echo: said })) {
  return startProvider((socket, session) => {
    socket.send(JSON.stringify(greet(session)));
    socket.on("message", (data) => socket.send(JSON.stringify(answer(JSON.parse(data).text, session))));
  });
}

/** Says each text once the last has been answered. Resolves to all that the server sent. */
async function talk(server, ...texts) {
  const client = await connect(urlOf(server));
  for (const [index, text] of texts.entries()) {
    await client.until(index + 1);
    client.send({ text });
  }
  await client.until(texts.length + 1);
  await client.close();
  return client.got.map((message) => JSON.parse(message));
}

const miss = (message) => ({ error: { code: "cassette_miss", message: expect.stringMatching(message) } });
const verdictOf = async ({ url }) => (await fetch(`${url}/_tokentape/verdict`)).json();

describe("a session that waits for its client", () => {
  async function greeted() {
    const { tape, replay } = await recorder();
    await converse(urlOf(tape));
    const server = await replay();
    const scope = server.scope("waiting");
    const client = await connect(urlOf(scope));
    await client.until(1);
    return { server, scope, client };
  }

  test("fails the verdict while it keeps answers back, also once its scope is closed", async () => {
    const { server, scope } = await greeted();
    const problem = /waits for message 1 from the client.*session\.update/;
    expect(await verdictOf(scope)).toEqual({ ok: false, problems: [expect.stringMatching(problem)] });
    await scope.close();
    expect(() => server.verify()).toThrow(problem);
  });

  test("passes if the client hangs up, though the verdict is asked for at once", async () => {
    const { scope, client } = await greeted();
    setTimeout(() => client.close(), 20);
    expect(await verdictOf(scope)).toMatchObject({ ok: true });
  });

  test("passes if only the client had more to say", async () => {
    const { tape, replay } = await recorder();
    const live = await connect(urlOf(tape));
    await live.until(1);
    live.send({ type: "keepalive" });
    await live.close();
    const server = await replay();
    await (await connect(urlOf(server))).until(1);
    expect(await verdictOf(server)).toMatchObject({ ok: true });
  });
});

describe("sessions that share a URL", () => {
  test("another session takes over after the provider's greeting", async () => {
    const provider = await providerOf(
      (session) => ({ type: "session.created", session: { id: `sess_${session}` } }),
      (said, session) => ({ said, session }),
    );
    const { tape, replay } = await recorder({}, provider);
    const live = [await talk(tape, "first", "more"), await talk(tape, "second", "more")];
    const server = await replay();
    expect((await talk(server, "second", "more")).slice(1)).toEqual(live[1].slice(1));
    server.verify();
  });

  test.for([
    ["12500.00", "31000.75"],
    [{ order_id: "A-1001" }, { order_id: "B-2002" }],
    ["2027-01-04T10:00:00Z", "2027-03-10T09:30:00Z"],
  ])("sessions whose first replies are %j and %j are never spliced", async (firsts) => {
    const provider = await providerOf(
      () => ({}),
      (said, session) => ({ answer: said === "Balance?" ? firsts[session - 1] : `${said} in ${session}` }),
    );
    const { tape, replay } = await recorder({}, provider);
    const live = [await talk(tape, "Balance?", "Pay"), await talk(tape, "Balance?", "Save")];
    const server = await replay();
    expect([await talk(server, "Balance?", "Pay"), await talk(server, "Balance?", "Save")]).toEqual(live);
    const alone = await talk(server.scope("alone"), "Balance?", "Save");
    expect(alone).toMatchObject([...live[0].slice(0, 2), miss(/already been sent/)]);
  });

  test("a client that has heard what only another session said gets a miss", async () => {
    const provider = await providerOf((session) => ({ question: ["Tea?", "Coffee?"][session - 1] }));
    const { tape, replay } = await recorder({}, provider);
    const live = [await talk(tape, "Tea!"), await talk(tape, "Coffee!")];
    const server = await replay();
    expect([await talk(server, "Tea!"), await talk(server, "Coffee!")]).toEqual(live);
    const alone = server.scope("alone");
    expect(await talk(alone, "Coffee!")).toMatchObject([live[0][0], miss(/already been sent.*own folder/)]);
    expect(() => alone.verify()).toThrow();
  });

  test("other tests' folders do not answer where they disagree", async () => {
    const provider = await providerOf(
      (session) => ({ id: `sess_${session}` }),
      (said, session) => ({ answer: said === "Pick one" ? ["red", "blue"][session - 1] : said }),
    );
    const { tape, replay } = await recorder({}, provider);
    for (const name of ["one", "two"]) await talk(tape.scope(name), "Hi", "Pick one");
    const server = await replay();
    expect((await talk(server.scope("two"), "Hi", "Pick one"))[2]).toEqual({ answer: "blue" });
    await expect(talk(server.scope("renamed"), "Hi", "Pick one")).rejects.toMatchObject({
      status: 404,
      body: expect.stringMatching(/several folders.*one\/.*two\//),
    });
  });

  test("a test that was changed and recorded again gets only the new session", async () => {
    const provider = await providerOf(
      () => ({}),
      (said, session) => ({ answer: `${said}: ${["old", "new"][session - 1]}` }),
    );
    const first = await recorder({}, provider);
    await talk(first.tape.scope("mine"), "Hi", "Go left");
    await first.tape.close();
    await sleep(5);
    const { tape, replay } = await recorder({ cassettes: first.cassettes }, provider);
    const live = await talk(tape.scope("mine"), "Hi", "Go right");
    expect(await talk((await replay()).scope("mine"), "Hi", "Go right")).toEqual(live);
  });
});

describe("folders in messages", () => {
  const echoing = () => providerOf(() => ({}));

  test.for([
    ["a stated working folder", (name) => `<cwd>/srv/${name}</cwd> Read /srv/${name}/a.txt`],
    ["the home folder", (name) => `Read /opt/people/${name}/a.txt`],
    ["a temp folder", () => `Read ${mkdtempSync(join(scratchFolder(), "run-"))}/a.txt`],
    ["the server's working folder", () => `Read ${process.cwd()}/a.txt`],
  ] as const)("%s is a variable, and the answer has the client's", async ([, textFor]) => {
    const cwd = vi.spyOn(process, "cwd").mockReturnValue("/builds/ann");
    try {
      const { tape, replay } = await recorder({ env: { HOME: "/opt/people/ann" } }, await echoing());
      await talk(tape, textFor("ann"), "Again");
      cwd.mockReturnValue("/builds/bob");
      const server = await replay({ env: { HOME: "/opt/people/bob" } });
      const text = textFor("bob");
      expect(await talk(server, text, "Again")).toEqual([{}, { echo: text }, { echo: "Again" }]);
    } finally {
      cwd.mockRestore();
    }
  });

  test("a folder that is stated once stays bound for later messages", async () => {
    const { tape, replay } = await recorder({}, await echoing());
    const textsIn = (folder) => [`<cwd>${folder}</cwd>`, `Read ${folder}/a.txt`];
    await talk(tape, ...textsIn("/srv/ann"));
    const server = await replay();
    expect((await talk(server, ...textsIn("/srv/bob")))[2]).toEqual({ echo: "Read /srv/bob/a.txt" });
    expect((await talk(server, "<cwd>/srv/bob</cwd>", "Read /srv/eve/a.txt"))[2]).toMatchObject(miss(/eve/));
  });

  test("one that was redacted is not stored", async () => {
    const options = { env: { HOME: "/opt/people/ann" }, redact: ["(?<=Read /opt/people/)\\w+"] };
    const { tape, cassettes } = await recorder(
      options,
      await providerOf(
        () => ({}),
        () => ({}) as never,
      ),
    );
    await talk(tape, "Read /opt/people/ann/a.txt");
    expect(JSON.stringify(readCassettes(cassettes))).not.toContain("people/ann");
  });
});
