const MB = 1024 * 1024;

/** The stated limits. docs/reference/limits.md is generated from these values and their comments. */
export const LIMITS = {
  /** A request's body once decompressed, or a client's WebSocket message. Past it: a 413, or a close with the code 1009. */
  requestBytes: 64 * MB,
  /** Levels of JSON in a request, or in a file to import. Past it: a 400, or the file is refused. */
  jsonDepth: 200,
  /** Values in a request's JSON. A file to import may have 20 times as many. Past it: a 400, or the file is refused. */
  jsonValues: 1_000_000,
  /** Parts in a form. Past it: the form is matched by its bytes, as is one that cannot be read. */
  formParts: 10_000,
  /** One live event or WebSocket message. Past it: an event is passed on but not stored, and a WebSocket is broken. */
  eventBytes: 16 * MB,
  /** One live response or session, or an imported body. Past it: it is not stored, though a live client still gets it. */
  captureBytes: 64 * MB,
  /** The audio of one recorded session. Past it: the session is passed on, but not stored. */
  audioBytes: 1024 * MB,
  /** A cassette, one take once expanded, or a file to import. Past it: the file is neither written nor read. */
  cassetteBytes: 256 * MB,
  /** Values in a cassette's JSON. Past it: the file is not read. */
  cassetteValues: 20_000_000,
  /** Frames in one take. Past it: the file is not read. */
  takeFrames: 5_000_000,
  /** A YAML file to import, since parsing takes many times its size in memory. Past it: the file is refused. */
  yamlBytes: 32 * MB,
  /** Words, signs and line breaks in a YAML file, each of which costs some hundred bytes. Past it: the file is refused. */
  yamlTokens: 5_000_000,
  /** What aliases may add to a YAML file. Past it: the file is refused. */
  yamlAliasBytes: 16 * MB,
  /** Scopes on one server. Past it: a 503. */
  scopes: 20_000,
  /** Characters in a scope's name. Past it: a 400. */
  scopeName: 200,
  /** Rules in one scope, and likewise queued faults. Past it: the next is refused. */
  rulesPerScope: 10_000,
  /** Open sweeps in one scope. Past it: a 400. */
  sweepsPerScope: 100,
  /** Runs in one sweep. Past it: the sweep is refused. */
  sweepRuns: 50_000,
  /** Requests in one scope's log. Past it: the oldest go. */
  logEntriesPerScope: 1000,
  /** The logs of all scopes, of which open WebSockets get a quarter. Past it: the oldest requests go, or a long session's messages. */
  logBytes: 32 * MB,
  /** The stored responses of one scope. Past it: the oldest go, as if they had expired. */
  storedResponseBytes: 32 * MB,
  /** The files of one scope, and likewise its conversations and its batches. Past it: the oldest go, as if they had expired. */
  storedBytes: 256 * MB,
  /** Generated images that links lead to. Past it: the oldest go. */
  linkedFileBytes: 128 * MB,
  /** One search by a pattern of yours, plus 0.5 ms for each 1,000 characters. Past it: the search is given up and reported. */
  patternMs: 250,
  /** Steps to find a value that satisfies a JSON Schema. Past it: a 400 that names the schema. */
  schemaSteps: 1_000_000,
  /** Words in a generated answer. Past it: the answer is that long. */
  generatedWords: 20_000,
} as const;

export function megabytes(bytes: number): string {
  return `${Number((bytes / MB).toPrecision(3))} MB`;
}
