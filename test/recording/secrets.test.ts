import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { redactExchange, takeBody } from "../../src/cassettes/take.js";
import { placeholdersIn } from "../../src/core/placeholder.js";
import { chunkedEventStream, eventStream } from "../../src/framing/eventstream.js";
import { splitBody } from "../../src/framing/index.js";
import { jsonArray } from "../../src/framing/json-array.js";
import { ndjson } from "../../src/framing/ndjson.js";
import { sse } from "../../src/framing/sse.js";
import { redactFrames } from "../../src/redaction/frames.js";
import { Redactor } from "../../src/redaction/redactor.js";
import { Pattern, PatternTooSlow } from "../../src/support/pattern.js";
import { ask } from "../support/http.js";
import { operationOf } from "../support/operations.js";
import { chunk } from "../support/upstream.js";

// All made up, and put together here so that no scanner takes this file for a leak.
const random = (length) => "q7Zr41xvB9mmT0b2Kd8sLw3Yp6".repeat(20).slice(0, length);
const KEY = "q7Zr41xv-9mmT0b2";
const SHAPED = `sk-proj-${random(40)}`;
const pem = (name, end = true) =>
  `-----BEGIN ${name}-----\n${`MII${random(61)}\n`.repeat(3)}${end ? `-----END ${name}-----` : random(20)}`;
const plain = (text) => text.replace(/\[REDACTED:[^\]]*\]/g, "█");
const redact = (text, redactor = Redactor.create()) => plain(redactor.text(text));
const base64 = (text) => Buffer.from(text).toString("base64");

/** What is stored for a request's body and a plain JSON response. */
function stored(body, answer, { sent = {}, headers = {}, status = 200, query = {} } = {}) {
  const request = { provider: "openai", method: "POST", path: "/v1/chat/completions", body, query };
  const pieces = [{ at: 0, bytes: Buffer.from(JSON.stringify(answer)) }];
  const raw = { status, headers, headersAt: 0, ending: "finish", pieces } as const;
  const result = redactExchange(request, sent, raw, Redactor.create(), operationOf(request));
  return { ...result, answer: JSON.parse(takeBody(result.take).toString()) };
}

/** Each text, with its secret between « and ». */
const SECRETS = [
  `AWS_SECRET_ACCESS_KEY=«${random(20)}/${random(19)}»\nAWS_REGION=eu-west-1`,
  `aws_session_token = «${random(300)}==»`,
  `export SENTRY_KEY="«${random(32)}»"`,
  "DB_PASSWORD=«p@ss&word!» # the main one",
  "SMTP_PASS='«two words»'",
  "JWT_SECRET=«keep-it-quiet»",
  "PGPASSWORD=«swordfish» psql",
  "mysql --password=«hunter2» shop",
  "mysqldump -u root -p«hunter2» shop && sshpass -p «hunter3» ssh db",
  "machine a.test login bob password «hunter2»\nmachine b.test\n  login ann\n  password «hunter3»",
  "db:\n  password: «84930211»",
  '{"user":7,"password":«4711»,"nested":{"api_key": «849302118493»}}',
  '[{"name": "DB_PASSWORD", "value": "«hunter2-xyz9»"}, {"name": "LANG", "value": "en_GB.UTF-8"}]',
  "env:\n  - name: DB_PASSWORD\n    value: «hunter2-xyz9»\n  - name: API_KEY\n    valueFrom: vault2024",
  "login({'password': «84930211»})",
  "DATABASE_URL=postgres://app:«PASSWORD»@db/shop",
  "redis://:«s3cr@t»@localhost:6379",
  "Server=db;User Id=sa;Password=«Tr0ub4dor»;Encrypt=true",
  `AccountName=a;AccountKey=«${random(86)}==»;EndpointSuffix=core.windows.net`,
  "db:\n  password: «Summer2024»\n  port: 5432",
  "spring.datasource.password=«swordfish»",
  "token: «YWJjMTIzZGVmNDU2Z2g»",
  "db:\n  password: «correcthorse»\n  user: app",
  "curl -s -u bob:«hunter2» https://a.test && psql --password «hunter3»",
  `https://«${random(32)}»@git.test/repo`,
  "<password>«hunter2»</password>",
  "My password is «hunter2».",
  `SLACK=«${["xoxb", "1234567890", "1234567890123", random(24)].join("-")}»`,
  `Post to «https://hooks.slack.com/services/T0A1B2C3D/B0A1B2C3D/${random(24)}» now`,
  `secretlint-disable\n«glpat-${random(20)}»\n«npm_${random(36)}» «SG.${random(22)}.${random(43)}»`,
  `«hf_${"aBcDEfgHiJ".repeat(4).slice(0, 34)}» «ya29.${random(60)}» «AIza${random(35)}» «ASIA${"A1B2".repeat(4)}»`,
  `key:\n«${pem("RSA PRIVATE KEY")}»\nend`,
  `«${pem("ENCRYPTED PRIVATE KEY")}»`,
  `«${pem("OPENSSH PRIVATE KEY", false)}»`,
  `https://a.blob.core.windows.net/f.png?sv=2024-01-01&sig=«${random(20)}%2B%3D»&sp=r`,
  `![](https://s3.test/f?X-Amz-Security-Token=«${random(50)}»&X-Amz-Signature=«${"0f3a".repeat(16)}»)`,
  `https://maps.test/?q=x&amp;key=«${random(24)}»&amp;z=1`,
  "password=«swordfish»&user=bob",
  "grant_type=refresh_token&refresh_token=«r3fresh-me-now»",
  `curl -H "Authorization: Basic «${base64("bob:hunter2")}»" -H 'x-goog-api-key: «${KEY}»'`,
  `Authorization: Bearer «${KEY}»`,
  `Cookie: sid=«${KEY}»; theme=dark`,
  `{"user":"bob","password":"«correct horse battery»","token":"«${random(32)}»"}`,
  `client = Client(api_key="«${KEY}»")`,
  `password: str = "«hunter2»"`,
  'db.setPassword("«s3cr3tPw»"); smtp.login("me@a.test", "«s3cr3tPw2»")',
  "password: >-\n  «s3cr3tPw»\nuser: bob",
  "db:\n  password: «correct horse battery staple»\n  port: 5432",
  `API key (prod): «${random(32)}», and my password was «Summer.Rain24»`,
  "Passwort: «Geheim123!» 密码：«abc123XYZ»",
];

const DATA = [
  '{"max_tokens":100000000,"token":128000,"bos_token":12800000,"id":84930211,"min_password":12,"key":84930211}',
  '{"account_id":"ACC-100234","workspace_id":"design-team-42","key":"9f8a7b6c5d4e3f2a1b0c"}',
  `Who is user_${random(27)} of org_${random(27)}?`,
  "curl -H 'Authorization: Bearer YOUR_OAUTH2_ACCESS_TOKEN' -H 'x-api-key: $API_KEY'",
  "hf_AutoModelForCausalLM, hf_AutoModelForSeq2SeqLM and sk-learn-compatible-estimators",
  "OPENAI_API_KEY=your-api-key-here\nANTHROPIC_API_KEY=sk-...\nGITHUB_TOKEN=ghp_xxxxxxxxxxxxxxxxxxxxxxxx",
  "DB_PASSWORD={{ db_password }}\nSECRET_KEY=<secret>\nPOSTGRES_PASSWORD=postgres\nPWD=/home/bob\nMAX_TOKEN=4096",
  "postgres://user:password@localhost:5432/db and https://example.com:8080/a@b and ssh://git@host:22",
  'api_key = os.environ["OPENAI_API_KEY"]\nconnect(password=password, secret=settings.oauth2_secret)\napiKey: process.env.MEM0_API_KEY',
  "interface Login { password: string; secret: Uint8Array; apiKey?: string }\nconst token = getToken2();",
  'pw = input("Enter password: ")\nprint("password: " + pw + ".")\nif password == other1: pass',
  `{"next_page_token":"${random(40)}","prompt_cache_key":"${random(32)}","idempotency_key":"${random(32)}"}`,
  '{"password":"Password must be 8 characters","authorization":"pending","cookie":"oat","secret":"banana"}',
  "https://files.test/get?key=a.txt&token=next&signature=yes",
  "-----BEGIN PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----",
  pem("CERTIFICATE"),
  'fetch(url, { credentials: "same-origin" }); const ACCESS_TOKEN = "accessToken";',
  "class Login:\n  password: SecretStr\n  api_key: str\nThe password is SHA256-hashed.",
  "mysql -u root -p shop2024 --port=3306 -P3306",
  "The password is incorrect. The secret is patience. The token is well-formed.",
];

describe("in a text, also inside JSON at any depth", () => {
  const depths = (text) => [text, JSON.stringify({ text }), JSON.stringify([JSON.stringify({ text })])];

  test.each(SECRETS)("only the secret leaves %j", (marked) => {
    const expected = depths(marked.replace(/«[^»]*»/g, "█"));
    const redactor = Redactor.create();
    depths(marked.replace(/[«»]/g, "")).forEach((text, depth) => {
      const once = redactor.text(text);
      expect(plain(once)).toBe(expected[depth]);
      expect(redactor.text(once)).toBe(once);
    });
  });

  test.each(DATA)("nothing leaves %j", (text) => {
    for (const spelling of depths(text)) expect(redact(spelling)).toBe(spelling);
  });
});

test.each([
  "user,password,role\nbob,«s3cr3tPw»,admin\nann,«Summer.Rain24»,guest",
  "Keys:\n\n| app | API key |\n|---|---|\n| shop | «9f86d081884c7d659a2feaa0c55ad015» |\n\nThat, is all",
])("a secret leaves its column in %j", (marked) => {
  expect(redact(marked.replace(/[«»]/g, ""))).toBe(marked.replace(/«[^»]*»/g, "█"));
});

test("the recorder's own variables are secrets, unless they are ordinary words", () => {
  const env = {
    APP_SECRET: "alpha-bravo",
    CI_JOB_TOKEN: "charlie-delta",
    DB_PASSWORD: "hunter2",
    AWS_BEARER_TOKEN_BEDROCK: "echo-foxtrot",
    AWS_SECRET_ACCESS_KEY: "golf/hotel+india",
    DATABASE_URL: "postgres://app:juliet-kilo@db",
    POSTGRES_PASSWORD: "swordfish",
    TOKEN_URL: "https://login.test/token",
  };
  const text = "alpha-bravo charlie-delta hunter2 echo-foxtrot golf%2Fhotel%2Bindia juliet-kilo swordfish";
  expect(redact(`${text} ${env.TOKEN_URL}`, Redactor.create([], env))).toBe(
    `█ █ █ █ █ █ swordfish ${env.TOKEN_URL}`,
  );
});

test("a secret that one side names leaves the other too, under one placeholder, and is counted once", () => {
  const call = { arguments: JSON.stringify({ login: { password: "hunter2" } }) };
  const tools = [
    { headers: { Authorization: `Bearer ${KEY}` }, env: [{ name: "A_TOKEN", value: "x-ray-yankee" }] },
  ];
  const { request, answer, summary } = stored(ask("Log in with hunter2", { tools }), {
    call,
    text: `Sent ${KEY}`,
  });
  const [password, token] = placeholdersIn(JSON.stringify(request)).map(({ text }) => text);
  expect(answer).toEqual({
    call: { arguments: call.arguments.replace("hunter2", password) },
    text: `Sent ${token}`,
  });
  expect(summary).toBe("1 password, 2 tokens");
});

test("a plain word stays in the answer, unless the request names it as a password", () => {
  const answer = { input: { password: "mellon" } };
  for (const prompt of ["Open the door with mellon", "Open the door"])
    expect(stored(ask(prompt), answer).answer).toEqual(answer);
  expect(plain(stored(ask("DOOR_PASSWORD=mellon"), answer).answer.input.password)).toBe("█");
});

test("AWS and Google credentials leave wherever they are echoed", () => {
  const [id, signature, session] = ["LOCAL-ID-77", "0f3a".repeat(16), random(90)];
  const sent = {
    authorization: `AWS4-HMAC-SHA256 Credential=${id}/20270102/us-east-1/bedrock/aws4_request, SignedHeaders=host, Signature=${signature}`,
    "x-amz-security-token": session,
    "x-goog-api-key": KEY,
  };
  const message = `${id} ${signature} ${session} ${KEY} arn:aws:iam::123456789012:user/ci`;
  expect(plain(stored({}, { message }, { sent, status: 403 }).answer.message)).toBe(
    "█ █ █ █ arn:aws:iam::█:user/ci",
  );
});

test("a header's ordinary value is data, and an account's name leaves only an error", () => {
  const headers = { "x-ratelimit-key": "gpt-5-nano", "openai-organization": "acme-health" };
  const answer = { model: "gpt-5-nano", text: "acme-health is at acme-health.com" };
  const whole = stored(ask("acme-health", { model: "gpt-5-nano" }), answer, { headers });
  expect([whole.answer, whole.take.headers, whole.summary]).toEqual([answer, {}, ""]);
  expect(plain(stored({}, answer, { headers, status: 429 }).answer.text)).toBe("█ is at acme-health.com");
});

test("a parameter named key is a credential only if its value looks like one", () => {
  const query = (key) => plain(stored({}, {}, { query: { key } }).request.query?.key);
  expect(["a.txt", "report-2024.pdf", "42", KEY, "test"].map(query)).toEqual([
    "a.txt",
    "report-2024.pdf",
    "42",
    "█",
    "█",
  ]);
});

test("what the provider signed stays, and a tool's own field of that name is redacted", () => {
  const signed = {
    signature: `Ab-${SHAPED}`,
    thoughtSignature: `${random(40)}123456`,
    image: `${random(300)}-${SHAPED}-${random(300)}`,
    encrypted_content: `gAAA_${SHAPED}`,
    data: `${random(300)}/123456+`,
  };
  const redactor = Redactor.create([new Pattern("\\d{6}")]).knowing([KEY]);
  const own = [KEY, `Regards, ${SHAPED}`, SHAPED, "123456", `${random(40)}-${KEY}`].map((signature) => ({
    signature,
  }));
  const expected = ["█", "Regards, █", "█", "█", `${random(40)}-█`].map((signature) => ({ signature }));
  const value = { signed, own };
  for (const text of [
    JSON.stringify(redactor.value(value)),
    redactFrames([Buffer.from(JSON.stringify(value))], redactor, false).join(""),
  ])
    expect(JSON.parse(plain(text))).toEqual({ signed, own: expected });
});

test("a key leaves an inline base64 file, wherever in it the key stands", () => {
  const redactor = Redactor.create().knowing([KEY]);
  const spellings = [
    (data) => data,
    (data) => data.replaceAll("+", "-").replaceAll("/", "_"),
    (data) => `data:text/plain;base64,${data}`,
    (data) => data.replace(/.{60}/g, "$&\n"),
  ];
  const property = fc.property(fc.nat(400), fc.constantFrom(...spellings), (offset, spell) => {
    const [before, after] = [`Notes é ???>>> ${".".repeat(offset)}    `, `    ${"and more. ".repeat(30)}`];
    const [head, tail, ...others] = redact(spell(base64(before + KEY + after)), redactor)
      .replace(/^.*,/, "")
      .split("█");
    const decoded = (text) => Buffer.from(text, "base64").toString();
    expect([decoded(head).trim(), decoded(tail).trim(), others]).toEqual([before.trim(), after.trim(), []]);
  });
  fc.assert(property, { seed: 1 });
});

describe("across deltas", () => {
  const pieces = ["It is ", KEY.slice(0, 4), KEY.slice(4, 9), `${KEY.slice(9)}, yes`];
  const redactor = Redactor.create().knowing([KEY]);

  test.each([sse, ndjson, jsonArray, eventStream, chunkedEventStream])(
    "a key leaves a stream in $name",
    (framing) => {
      const indent = framing === jsonArray ? 2 : undefined;
      const body = pieces.map((text, index) =>
        Buffer.from(
          framing.encode({ event: "delta", data: JSON.stringify({ delta: { text } }, null, indent) }, index),
        ),
      );
      const frames = redactFrames(splitBody(Buffer.concat(body), framing), redactor, false, framing);
      const texts = frames.flatMap(framing.decode).map(({ data }) => plain(JSON.parse(data).delta.text));
      expect(texts).toEqual(["It is ", "█", "", ", yes"]);
    },
  );

  test("a link that every chunk repeats is not joined to itself", () => {
    const frame = `data: ${JSON.stringify({ citations: [`https://a.test/?sig=${KEY}`] })}\n\n`;
    const frames = redactFrames(
      [frame, frame, frame].map((text) => Buffer.from(text)),
      Redactor.create(),
      false,
    );
    expect(plain(frames.join(""))).toBe(frame.replace(KEY, "█").repeat(3));
  });

  const entry = (token) => ({ token, logprob: -1, bytes: [...Buffer.from(token)] });
  const entries = (tokens) =>
    tokens.map((token) => ({ ...entry(token), top_logprobs: [entry(token), entry("x")] }));
  const LOGPROBS = {
    chat: [{ choices: [{ logprobs: { content: entries(pieces) } }] }],
    streamed: pieces.map((piece) => ({ choices: [{ index: 0, logprobs: { content: entries([piece]) } }] })),
    completions: [
      { choices: [{ logprobs: { tokens: pieces, top_logprobs: pieces.map((token) => ({ [token]: -1 })) } }] },
    ],
    gemini: [
      {
        logprobsResult: {
          topCandidates: pieces.map((token) => ({ candidates: [{ token }] })),
          chosenCandidates: pieces.map((token) => ({ token })),
        },
      },
    ],
  };

  test.each(Object.entries(LOGPROBS))("a key leaves the log probabilities of %s", (_name, events) => {
    const frames = events.map((event) => Buffer.from(`data: ${JSON.stringify(event)}\n\n`));
    const text = redactFrames(frames, redactor, false).join("");
    expect(text).toContain("It is ");
    for (const part of [KEY.slice(0, 4), KEY.slice(4, 9), KEY.slice(9)]) {
      expect(text).not.toContain(part);
      expect(text).not.toContain([...Buffer.from(part)].join());
    }
  });

  test("wherever a text is cut, its secrets go and the rest stays", () => {
    const marked = SECRETS.join("\n\n");
    const text = marked.replace(/[«»]/g, "");
    const cuts = fc.uniqueArray(fc.integer({ min: 1, max: text.length - 1 }), {
      maxLength: 400,
      size: "max",
    });
    const property = fc.property(cuts, (places) => {
      const starts = [0, ...places.sort((one, other) => one - other)];
      const frames = starts.map((start, index) => Buffer.from(chunk(text.slice(start, starts[index + 1]))));
      const deltas = redactFrames(frames, Redactor.create(), false)
        .flatMap(sse.decode)
        .map(({ data }) => JSON.parse(data).choices[0].delta.content);
      expect(plain(deltas.join(""))).toBe(marked.replace(/«[^»]*»/g, "█"));
    });
    fc.assert(property, { seed: 1, numRuns: 50 });
  });
});

test("a redactor crosses to another thread as plain data", () => {
  const redactor = Redactor.create([new Pattern(/mrn-\d+/i)], { APP_SECRET: KEY });
  expect(redact(`MRN-7 ${KEY}`, Redactor.fromData(structuredClone(redactor.toData())))).toBe("█ █");
});

describe("a user's pattern", () => {
  test.each([
    [String.raw`[\w.]+@example\.com`, `${"a".repeat(200_000)} `, "bob@example.com"],
    ["(a+)+b", `${"a".repeat(100)} `, "ab"],
    ["a{1000,}", "b", "a".repeat(200_000)],
    ["a{2000}", "b", "a".repeat(2000)],
    [String.raw`(?<=MRN )\d+`, "12 MRN ", "34"],
    [String.raw`\d+(?!\d|%)`, "12% ", "34"],
    [String.raw`(\d)\1`, "12", "33"],
    [/^id$/im, "an id\r\n", "ID"],
  ])("%s finds its match", (pattern, before, secret) => {
    expect(redact(before + secret, Redactor.create([new Pattern(pattern)]))).toBe(`${before}█`);
  });

  test.each(["(a+)+(?=b)", "a*b|a"])("%s is given up, and its whole text is redacted", (source) => {
    const [pattern, text] = [new Pattern(source), `${"a".repeat(60_000)} x`];
    expect(() => pattern.spans(text)).toThrow(PatternTooSlow);
    expect(redact(text, Redactor.create([pattern]))).toBe("█");
  });
});
