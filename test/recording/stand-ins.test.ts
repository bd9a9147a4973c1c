import { expect, test } from "vitest";
import { readCassettes } from "../support/folders.js";
import { answerOf, ask, chat, post } from "../support/http.js";
import { answering, recording } from "../support/recording.js";
import { JSON_TYPE } from "../support/upstream.js";

/** A provider that gives a new token at each login, and takes only the latest. */
function oauthProvider() {
  let logins = 0;
  const token = () => `ya29.a0AfH6SMBx${logins}q7Zr41xv9mmT0b2Lk83hhWp`;
  return (response, { url, headers, body }) => {
    if (url === "/oauth/token") {
      logins++;
      const issued = { access_token: token(), token_type: "Bearer", expires_in: 3600 - logins };
      return response.writeHead(200, JSON_TYPE).end(JSON.stringify(issued));
    }
    answering(headers.authorization === `Bearer ${token()}` ? JSON.parse(body).messages[0].content : 401)(
      response,
    );
  };
}

async function logIn({ url }) {
  const { access_token } = await (
    await post(`${url}/openai/oauth/token`, { grant_type: "client_credentials" })
  ).json();
  return { headers: { authorization: `Bearer ${access_token}` } };
}

test("a recorded login is asked again, so that a new prompt goes live with a real token", async () => {
  const provider = oauthProvider();
  const first = await recording(provider);
  await answerOf(chat(first.tape, ask("old"), await logIn(first.tape)));
  await first.tape.close();
  const { cassettes } = first;
  const before = readCassettes(cassettes);

  const { tape, upstream, replay } = await recording(provider, { cassettes });
  const askBoth = async (server) => {
    const session = await logIn(server);
    return [
      await answerOf(chat(server, ask("old"), session)),
      await answerOf(chat(server, ask("new"), session)),
    ];
  };
  expect(await askBoth(tape)).toEqual(["old", "new"]);
  expect(upstream.requests.map(({ url }) => url)).toEqual(["/oauth/token", "/v1/chat/completions"]);
  expect(readCassettes(cassettes)).toEqual(expect.arrayContaining(before));
  expect(JSON.stringify(readCassettes(cassettes))).not.toContain("q7Zr41xv");
  expect(await askBoth(await replay())).toEqual(["old", "new"]);
});

test.each([
  ["authorization header", "", {}, { authorization: "Bearer [REDACTED]" }],
  ["x-session header", "", {}, { "x-session": "tokentape-stand-in-3fa" }],
  ["URL", "?sig=%5BREDACTED%5D", {}, {}],
  ["body", "", { refresh_token: "[REDACTED]" }, {}],
  ["body", "", ask("Use tokentape-stand-in-3fa"), {}],
])("a stand-in in the %s is refused, and nothing is sent", async (place, query, body, headers) => {
  const { tape, upstream } = await recording(answering("sent"));
  const message = await answerOf(post(`${tape.url}/openai/v1/chat/completions${query}`, body, { headers }));
  expect(message).toContain(`its ${place} holds the stand-in`);
  expect(upstream.requests).toEqual([]);
});

test("the recorder's own key takes a stand-in's place, and a prompt may say [REDACTED]", async () => {
  const { tape } = await recording(answering("sent"), { env: { OPENAI_API_KEY: "from-the-environment" } });
  const headers = { authorization: "Bearer tokentape-stand-in-3fa" };
  expect(await answerOf(chat(tape, ask("Who is [REDACTED]?"), { headers }))).toBe("sent");
});
