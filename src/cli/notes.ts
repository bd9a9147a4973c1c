/** The paragraphs that follow each command's options in its help, and in docs/reference/commands.md. */
export const NOTES: Readonly<Record<string, readonly string[]>> = {
  tokentape: [
    "The exit status is 0 if all is well, 1 after a finding or a part of the work that failed, and 2 if the command could not run. All output is redacted.",
  ],
  serve: [
    "The first line of output holds the URL. With a COMMAND, all that tokentape prints goes to standard error. Ctrl-C and SIGTERM finish pending writes.",
    "The exit status is the COMMAND's. If that is 0, it is 1 after a failed write, or when a strict run missed, refused a host or left a stream waiting.",
  ],
  record: [
    "A recorded error or login is asked again. A take is on disk before its client sees it end, and several recorders can share a folder. A 206, 304 or 416 is never stored, since a plain request would match it too.",
    "If a request names an id that an open stream announced, as in a session that takes input in mid-stream, a replay holds the stream at that point until the request comes again.",
  ],
  update: [
    "A test's cassettes are written only if it passes. The fixtures say whether it did, `scope.close({ passed })` says so under `startTape`, and otherwise the COMMAND's exit status decides. A test that shares a cassette with others gets its own copy.",
    "An answer is refused if it breaks the new tools, schema, tool choice, stop sequences or token limit, if it is media or an error from other settings, or if its citations or hosted tools would have to change format. It is also refused if it belongs to another request or test of the run.",
  ],
  diff: [
    "A..B and A...B compare two commits, as in git. Ids, times and the file's format are left out. The exit status is 0 whether or not anything changed, and 1 if a changed file cannot be read.",
  ],
  sweep: [
    "The COMMAND gets no standard input: to give it some, use sh -c 'app < input.txt'. When a run ends or hangs, its whole process group is killed (on Windows, only the program). It cannot be swept if a clean run fails, misses, makes no request, prints nothing or differs from the other.",
    "After a fault, a request that repeats or follows a step of the clean run gets that step's clean answer, whatever nudge was added. A run that goes on with a damaged answer or tool call is `wrong`, even if it then fails.",
  ],
  ls: [
    "Each turn has a row. `~` marks an estimated time, and `stale` a take that answered an earlier form of its request. An unreadable file gives exit status 1.",
  ],
  show: [
    "Each turn shows only what it adds, but FILE#2 shows that turn's whole history. In the JSON, a file is its first turn, with the others in `laterTurns`, and a turn with `continues` holds only what it adds.",
  ],
  check: [
    "A finding is `damaged` (no valid cassette), `secret` (its value is never printed), `duplicate` (two turns of one folder hold one request) or `contract` (no terminal event, events out of order, or JSON that does not parse). An HTTP error, a kept failure and a cut take break no contract. A folder that does not exist is an error, so that a typo cannot pass in CI.",
    "With `--fresh`, a finding may also be `stale`, which recording renews, or `old`, which `record --overwrite` renews. An age is written as 36h, 90d or 2w.",
    "`--fix` takes a secret out of every file that holds it, and renames a file whose name held it. A credential that was ever committed is still in the history, so replace it.",
    "The JSON has `checked`, and `findings` of `{ file, kind, message }`. With `--fix` it also has `fixed` and `upgraded`.",
  ],
  prune: [
    "Run the whole suite, since a skipped test's cassettes count as unused. A server in a container, or one that was running already, is not seen.",
    "Nothing is listed after a run that failed, was interrupted, had a strict miss or used no cassette. A file is kept if it is unreadable, changed during the run, lies behind a link that leaves the folder, or was the nearest to a request that got a generated answer. Any other file is deleted with its last turn.",
    "The exit status is 0 only if no unused turn is left. The JSON has `used`, `unused`, `deleted`, and `problem` after a run that does not count.",
  ],
  drift: [
    "It compares the status, the content type, the types and order of events, the names and types of fields, and the finish reason. Values, times, pings and the cuts between deltas do not count. A model that now calls a tool where it wrote text shows as a change. The host never comes from a cassette.",
    "An outcome is `same`, `updated` or `skipped`, or else `changed` or `unchecked`, which give exit status 1. A passing failure, such as a 429, is `unchecked`. Skipped are media, WebSockets, background jobs, and requests with a redacted part, remote MCP tools or stored state. A request that needs a beta header is refused unless `match.headers` kept that.",
    "`--update` stores no error or broken answer. It also leaves a turn that has several takes, or whose answer a later turn builds on: run those tests under `record --overwrite`.",
    "The JSON has `sent`, and `results` of `{ file, outcome, changes, reason }`.",
  ],
  import: [
    "A file's content tells its format, and it may be gzipped. Bodies are decompressed (zstd needs Node 22.15) and redacted. These formats keep no time for each frame, so the times are estimated. YAML is read as data, and runs no code.",
    "It also reads Playwright's and Polly's HAR, bodies in files beside a HAR or in WireMock's `__files`, and binary bodies. cassetter's `[FILTERED]` matches any value. A web page's scripts, styles, images and preflights are ignored.",
    "Each file gets a folder of its own, so that no test has another's answer: `tests/cassettes/test_chat/test_hello.yaml` goes to `tests/test_chat/test_hello/`. Repeats within a file become takes. An unknown host becomes a provider that is named after it, unless the config has one with that `upstream`.",
    "A WireMock stub with an exact request becomes a cassette, and one with patterns becomes a rule. Tools that compare no bodies may have kept an old request, so `update --wording` pairs their recordings by order, and shows each pair.",
    "What cannot be taken is named with the reason, and the rest is imported, with exit status 1. That includes an entry with no saved response, or with the status 0, 206, 304 or 416. If a path holds a filter's placeholder, such as `<PROJECT_ID>`, put in the value that your tests send and import the file again.",
    "The JSON has `imported`, `existing`, `failures`, `ignored`, `baseURLs`, `next` and `config`.",
  ],
};
