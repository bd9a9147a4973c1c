/** What ends each command's help. */
export const EXAMPLES: Readonly<Record<string, readonly string[]>> = {
  tokentape: [
    "tokentape serve                        fake every provider, offline",
    "tokentape record avey -- npm test      record what the tests ask",
    "tokentape serve --strict -- npm test   replay it, and fail on a miss",
    "tokentape update -- npm test           keep the answers after a prompt has changed",
  ],
  serve: [
    "tokentape serve",
    "tokentape serve --strict --speed max -- pytest",
    "tokentape serve --strict --proxy -- python3 app.py",
    `tokentape serve --fault '{"type":"error","after":3}'`,
  ],
  record: [
    "tokentape record leiolai avey",
    "tokentape record openai --overwrite -- npm test",
    "tokentape record acme --upstream https://llm.example.com",
  ],
  update: ["tokentape update -- npm test", "tokentape update --wording -- pytest"],
  diff: ["tokentape diff", "tokentape diff main... --markdown"],
  sweep: [
    "tokentape sweep -- python3 app.py",
    "tokentape sweep --only truncate,error --every-event -- node app.js",
    `tokentape sweep --once '{"type":"truncate","after":3}' -- node app.js`,
  ],
  ls: ["tokentape ls", "tokentape ls --cassettes test/cassettes --json"],
  show: ["tokentape show cassettes/avey.hello.1a2b3c4d.json"],
  check: [
    "tokentape check",
    "tokentape check --fix",
    "tokentape check --fresh 90d",
    "tokentape check --cassettes test/cassettes --json",
  ],
  prune: ["tokentape prune -- npx vitest run", "tokentape prune --delete --strict --speed max -- pytest"],
  drift: ["tokentape drift avey", "tokentape drift acme --upstream https://llm.example.com --yes"],
  import: ["tokentape import session.har", "tokentape import spec/vcr_cassettes"],
};

export const URL_VARIABLE_EXAMPLE = "OPENAI_BASE_URL";
