import { expect, test } from "vitest";
import { runCli } from "../support/cli.js";
import { readCassettes } from "../support/folders.js";
import { answerOf, post } from "../support/http.js";
import { answering, recording } from "../support/recording.js";
import { JSON_TYPE } from "../support/upstream.js";

const encoded = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");
const SIGNATURE = "q7Zr41xvB9mmT0b2Kd8sLw3Yp6q7Zr41xvB9mmT0b2K";

/** It opens a new session at each login, and knows only the latest. */
function site() {
  let logins = 0;
  return (response, { url, headers }) => {
    if (url !== "/login")
      return answering(headers.cookie?.includes(`sid=8493021${logins}`) ? url : 401)(response);
    logins++;
    const cookies = [
      `sid=8493021${logins}; Path=/; HttpOnly; Expires=Thu, 02 Jan 2020 01:00:00 GMT`,
      "theme=dark",
      "old=; Expires=Thu, 01 Jan 1970 00:00:00 GMT",
      `__cf_bm=${SIGNATURE}`,
    ];
    response.writeHead(204, { date: "Thu, 02 Jan 2020 00:00:00 GMT", "set-cookie": cookies }).end();
  };
}

async function visit({ url }, ...paths) {
  const cookies = (await post(`${url}/openai/login`, { user: "ann" })).headers.getSetCookie();
  const headers = { cookie: cookies.map((cookie) => cookie.split(";")[0]).join("; ") };
  const pages: string[] = [];
  for (const path of paths) pages.push(await answerOf(post(`${url}/openai${path}`, {}, { headers })));
  return { cookies, pages };
}

test("a login's cookies replay as stand-ins that have not expired, and a second recording logs in again", async () => {
  const upstream = site();
  const first = await recording(upstream);
  await visit(first.tape, "/old");
  await first.tape.close();
  const { tape, cassettes, replay } = await recording(upstream, { cassettes: first.cassettes });
  expect((await visit(tape, "/old", "/new")).pages).toEqual(["/old", "/new"]);
  expect(await visit(await replay(), "/old", "/new")).toEqual({
    cookies: [
      expect.stringMatching(/^sid=990099007\d+; Path=\/\S*; HttpOnly; Max-Age=3600$/),
      "theme=dark",
      "old=; Expires=Thu, 01 Jan 1970 00:00:00 GMT",
    ],
    pages: ["/old", "/new"],
  });
  expect(JSON.stringify(readCassettes(cassettes))).not.toContain("8493021");
  expect(await runCli(["check", "--cassettes", cassettes])).toMatchObject({ status: 0 });
});

test("an id_token replays as a JWT with its claims, which the client can send on", async () => {
  const claims = {
    iss: "https://login.test",
    sub: "ann",
    aud: "shop",
    iat: 1_600_000_000,
    exp: 1_600_003_600,
  };
  const jwt = `${encoded({ alg: "RS256", kid: "one" })}.${encoded({ ...claims, api_key: SIGNATURE.toUpperCase() })}.${SIGNATURE}`;
  const { tape, cassettes, replay } = await recording((response, { url }) =>
    url === "/token"
      ? response.writeHead(200, JSON_TYPE).end(JSON.stringify({ id_token: jwt }))
      : answering("known")(response),
  );
  const logIn = async ({ url }) => {
    const { id_token } = await (await post(`${url}/openai/token`, {})).json();
    return { id_token, answer: await answerOf(post(`${url}/openai/verify`, { text: `I am ${id_token}` })) };
  };
  await logIn(tape);
  const { id_token, answer } = await logIn(await replay());
  expect(id_token).toMatch(/^[\w-]+\.[\w-]+\.[\w-]+$/);
  const { exp, api_key, ...rest } = JSON.parse(Buffer.from(id_token.split(".")[1], "base64url").toString());
  expect({ ...rest, exp: claims.exp }).toEqual(claims);
  expect([exp * 1000 > Date.now(), api_key, answer]).toEqual([
    true,
    expect.stringContaining("stand-in"),
    "known",
  ]);
  expect(JSON.stringify(readCassettes(cassettes))).not.toContain(SIGNATURE);
  expect(await runCli(["check", "--cassettes", cassettes])).toMatchObject({ status: 0 });
});

test("a cookie is fitted to a base URL, and is left as it was for an intercepted client", async () => {
  const cookie = "lang=en; Domain=openai.com; Path=/v1; Secure; HttpOnly";
  const { tape, replay } = await recording((response) =>
    response.writeHead(204, { "set-cookie": cookie }).end(),
  );
  const cookieAt = async (base) => (await post(`${base}/v1/login`, {})).headers.get("set-cookie");
  expect(await cookieAt(`${tape.url}/openai`)).toBe("lang=en; Path=/openai/v1; HttpOnly");
  using _interception = (await replay({ strict: true })).intercept();
  expect(await cookieAt("https://api.openai.com")).toBe(cookie);
});
