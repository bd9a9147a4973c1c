import { isDeepStrictEqual } from "node:util";
import { STANDARD_DIALECT } from "../../src/protocols/dialect.js";
import { ENDPOINTS, type EndpointName } from "../../src/protocols/index.js";
import { BUILT_IN } from "../../src/providers/built-in.js";
import { genericProfile } from "../../src/providers/generic.js";
import { basePathOf, environmentPrefix, formatsOf } from "../../src/providers/index.js";
import { PLACEHOLDER_KEY, type Profile } from "../../src/providers/profile.js";
import { credentialVariables } from "../../src/sources/live/credentials.js";
import { code, table } from "./tables.js";

/** An environment with no AWS setup, so that the page is the same on every machine. */
const BARE = { HOME: "/nonexistent", AWS_EC2_METADATA_DISABLED: "true" };
const MOST_ITEMS_LISTED = 12;
const USAGE_WORDS = {
  "on-request": "a last chunk, on request",
  always: "a last chunk, always",
  finish: "the finishing chunk",
};

const list = (items: Iterable<unknown>): string => [...new Set(items)].map(code).join(", ");
const linkTo = ({ name }: Profile): string => `[${code(name)}](#${name})`;

function overview(profile: Profile): string[] {
  const hosts = profile.hosts ?? [new URL(profile.upstream as string).host];
  const keys = credentialVariables(profile)
    .replaceAll(", or ", ", ")
    .replace(/[A-Z_]{2,}/g, code);
  return [linkTo(profile), code(basePathOf(profile)), list(hosts), keys];
}

function chatOf(profile: Profile): string[] {
  const { chatUsage, chatWholeCalls, chatReasoning, chatReasoningField, chatDone } = profile.dialect;
  const isAlsoInFinish = chatUsage !== "finish" && profile.dialect.chatFinishFields?.usage;
  const usage = [...(isAlsoInFinish ? [USAGE_WORDS.finish] : []), USAGE_WORDS[chatUsage]].join(", and ");
  const reasoning = chatReasoning ? code(chatReasoningField) : "not sent";
  return [linkTo(profile), usage, chatWholeCalls ? "whole" : "in pieces", reasoning, chatDone ? "yes" : "no"];
}

/** The paths of each endpoint, less the spellings that only add a slash or leave the base path out. */
function routesOf({ routes, lenient }: Profile): string[][] {
  const entries = Object.entries(routes).filter(([path]) => !path.startsWith("//"));
  return [...new Set(Object.values(routes))].map((name) => {
    const paths = entries.filter(([, other]) => other === name).map(([path]) => path);
    const isShort = (path: string): boolean =>
      paths.some(
        (long) => long !== path && long.endsWith(path) && !long.slice(0, -path.length).includes("{"),
      );
    return [code(name), list(paths.filter((path) => !(lenient && isShort(path))))];
  });
}

/** The fields that a merge patch adds, as paths. */
function addedBy(patch: object, above = ""): string[] {
  return Object.entries(patch).flatMap(([key, value]) => {
    const path = above + key.replace(/\?$/, "");
    const isNested =
      value && typeof value === "object" && (key.endsWith("[]") || /^(?:usage|message|delta)$/.test(key));
    return value === null ? [] : isNested ? addedBy(value, `${path}.`) : [path];
  });
}

function shown(key: string, value: unknown): string {
  if (Array.isArray(value))
    return value.length > MOST_ITEMS_LISTED
      ? `${value.length} names, such as ${list(value.slice(0, 3))}`
      : list(value);
  if (!value || typeof value !== "object") return code(value);
  if (key === "fixedBodies") return `made-up answers at ${list(Object.keys(value))}`;
  if (!key.endsWith("Fields")) return code(JSON.stringify(value));
  const added = addedBy(value);
  return added.length > 0 ? `sets ${list(added)}` : "leaves some fields out";
}

function changesOf(values: object, usual: object, keys: readonly string[], prefix = ""): string[][] {
  return Object.entries(values)
    .filter(([key, value]) => keys.includes(key) && !isDeepStrictEqual(value, Reflect.get(usual, key)))
    .map(([key, value]) => [code(prefix + key), shown(key, value)]);
}

const GENERIC = genericProfile("");
const SHOWN_APART = ["name", "upstream", "basePath", "routes", "dialect", "byModel"];
const SETTINGS = Object.keys(GENERIC).filter((key) => !SHOWN_APART.includes(key));

function* providerSection(profile: Profile): Generator<string> {
  const { name, routes, dialect, byModel, clientVariables, withheldVariables = [] } = profile;
  const own = ["BASE_URL", "API_BASE", "API_KEY"].map((suffix) => `${environmentPrefix(name)}_${suffix}`);
  const variables = [...own, ...Object.keys(clientVariables?.("", PLACEHOLDER_KEY, BARE) ?? {})];
  const reasoners = byModel
    .filter(({ reasoning }) => reasoning === "by-default")
    .flatMap(({ models }) => models);
  const formats = Object.values(routes).some((endpoint) => ENDPOINTS[endpoint].some(({ codec }) => codec));
  yield `## ${code(name)}`;
  yield [
    formats && `Its formats are ${list(formatsOf(profile))}.`,
    `An app is given ${list(variables)}.`,
    withheldVariables.length > 0 &&
      `Until it is recorded or has cassettes, the app is not given ${list(withheldVariables)}.`,
    reasoners.length > 0 && `Most models named ${list(reasoners)} reason unless the request turns that off.`,
  ]
    .filter(Boolean)
    .join(" ");
  yield table(["Endpoint", "Path"], routesOf(profile));
  yield table(
    ["Setting", "Value"],
    [
      ...changesOf(profile, GENERIC, SETTINGS),
      ...changesOf(dialect, STANDARD_DIALECT, Object.keys(STANDARD_DIALECT), "dialect."),
    ],
  );
}

function callsOf(name: EndpointName): string {
  return list(
    ENDPOINTS[name].flatMap(({ method, upgrade, suffix }) =>
      upgrade && method !== "GET" ? [] : [`${upgrade ? "WebSocket" : method}${suffix ? ` …${suffix}` : ""}`],
    ),
  );
}

export function* providers(): Generator<string> {
  yield "# Providers and hosts";
  yield "A base URL is the server's address, and then the path below. The proxy and `intercept()` answer the real hosts. The recorder takes the first key that is set, or else the client's own. [Provider notes](provider-notes.md) and [Leiolai and Avey](leiolai-and-avey.md) say what is assumed.";
  yield table(["Name", "Base URL", "Real hosts", "The recorder's key"], BUILT_IN.map(overview));
  yield "## How their Chat streams differ";
  yield table(
    ["Name", "Usage is in", "Tool calls come", "Reasoning", "Ends with `[DONE]`"],
    BUILT_IN.filter(({ routes }) =>
      Object.values(routes).some((name) => ENDPOINTS[name].some(({ codec }) => codec?.format === "chat")),
    ).map(chatOf),
  );
  yield "## A provider with no profile";
  yield "[Options](options.md#providers) explains these settings, and `providers.NAME` changes them. Each provider's section lists only the values that differ from these. Its paths follow `/NAME`, and any other path is a 404 unless a cassette or a rule answers it.";
  const usual = [
    ...changesOf(GENERIC, {}, SETTINGS),
    ...changesOf(STANDARD_DIALECT, {}, Object.keys(STANDARD_DIALECT), "dialect."),
  ];
  yield table(
    ["Setting", "Value"],
    usual.filter(([, value]) => value && !/^(?:`null`|made-up)/.test(value)),
  );
  for (const profile of BUILT_IN) yield* providerSection(profile);
  yield "## Endpoints";
  yield "These are the names that `routes` takes. `…` stands for the route's own path.";
  yield table(
    ["Endpoint", "Calls"],
    (Object.keys(ENDPOINTS) as EndpointName[]).sort().map((name) => [code(name), callsOf(name)]),
  );
}
