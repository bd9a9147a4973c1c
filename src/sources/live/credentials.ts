import type { HeaderMap } from "../../core/reply.js";
import { STYLES } from "../../protocols/index.js";
import { isAwsHost, isSigned, regionOf } from "../../providers/aws.js";
import { environmentPrefix } from "../../providers/index.js";
import { type KeySource, PLACEHOLDER_KEY, type Profile } from "../../providers/profile.js";
import { Refusal } from "../../support/errors.js";
import { apiKeyOf, KEY_HEADERS } from "../call.js";
import type { Outbound } from "./outbound.js";
import { SIGNATURE_HEADERS, signatureHeaders } from "./signature.js";

const KEY_PARAMETER = /(?<=[?&])key=([^&]*)(&?)/;
const ACCESS_KEY = "AWS_ACCESS_KEY_ID";
const SECRET_KEY = "AWS_SECRET_ACCESS_KEY";

/** What the recorder calls a provider with: a key, or the id of the AWS access key that it signs with. */
export interface Credential extends KeySource {
  readonly key: string;
}

function sourcesOf({ name, keys = [], signingName }: Profile): KeySource[] {
  const usual = `${environmentPrefix(name)}_API_KEY`;
  const sources = keys.some(({ variable }) => variable === usual)
    ? [...keys]
    : [{ variable: usual }, ...keys];
  return signingName ? [...sources, { variable: ACCESS_KEY }] : sources;
}

/** The recorder's own credential. It comes from variables alone: no file, program or metadata address is asked. */
export function credentialOf(profile: Profile, environment: NodeJS.ProcessEnv): Credential | undefined {
  return sourcesOf(profile)
    .map((source) => ({ ...source, key: environment[source.variable]?.trim() ?? "" }))
    .find(({ key }) => key);
}

/** The variables that could hold it, in words. */
export function credentialVariables(profile: Profile): string {
  return sourcesOf(profile)
    .map(({ variable }) => (variable === ACCESS_KEY ? `${ACCESS_KEY} and ${SECRET_KEY}` : variable))
    .join(", or ");
}

/**
 * The request with the recorder's credential in place of the client's. If the recorder has none,
 * the client's goes on. `calledHost` is the host that the client thinks it is calling.
 */
export function withCredentials(
  profile: Profile,
  outbound: Outbound,
  environment: NodeJS.ProcessEnv,
  calledHost?: string,
): Outbound {
  const credential = credentialOf(profile, environment);
  if (!credential) return withClientsKey(profile, outbound, environment, calledHost);
  if (!/^[\x21-\x7e]+$/.test(credential.key))
    throw new Refusal(401, `${credential.variable} holds characters that no key has.`);
  return credential.variable === ACCESS_KEY
    ? signed(profile, outbound, environment, credential.key)
    : withKey(profile, outbound, credential);
}

function without(headers: HeaderMap, names: readonly string[]): HeaderMap {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !names.includes(name)));
}

function withoutCredentials(headers: HeaderMap): HeaderMap {
  return without(headers, isSigned(headers) ? [...KEY_HEADERS, ...SIGNATURE_HEADERS] : KEY_HEADERS);
}

function queryKeyOf({ requireKey, keyInQuery = !requireKey }: Profile, path: string): string | undefined {
  return keyInQuery ? KEY_PARAMETER.exec(path)?.[1] : undefined;
}

function withoutQueryKey(path: string): string {
  return path.replace(KEY_PARAMETER, "").replace(/[?&]$/, "");
}

function withKey(profile: Profile, outbound: Outbound, { key, header }: Credential): Outbound {
  const used = KEY_HEADERS.filter((name) => outbound.headers[name] !== undefined);
  const isInQuery =
    queryKeyOf(profile, outbound.path) !== undefined && (profile.keyInQuery || used.length === 0);
  if (isInQuery && !header && used.length === 0)
    return { ...outbound, path: outbound.path.replace(KEY_PARAMETER, `key=${encodeURIComponent(key)}$2`) };
  const headers = withoutCredentials(outbound.headers);
  for (const name of header ? [header] : used.length > 0 ? used : [STYLES[profile.style].keyHeader])
    headers[name] = name === "authorization" ? `Bearer ${key}` : key;
  return { ...outbound, headers, path: isInQuery ? withoutQueryKey(outbound.path) : outbound.path };
}

/** A client's signature covers our host and path, so the provider would refuse it. */
function signed(
  profile: Profile,
  outbound: Outbound,
  environment: NodeJS.ProcessEnv,
  accessKeyId: string,
): Outbound {
  const secretAccessKey = environment[SECRET_KEY]?.trim();
  if (!secretAccessKey) throw new Refusal(401, `${ACCESS_KEY} is set, but ${SECRET_KEY} is not.`);
  const unsigned = { ...outbound, headers: withoutCredentials(outbound.headers) };
  const signature = signatureHeaders(unsigned, {
    service: profile.signingName?.(outbound.origin) as string,
    region: regionOf({ ...outbound.headers, host: outbound.origin }, environment),
    credentials: { accessKeyId, secretAccessKey, sessionToken: environment.AWS_SESSION_TOKEN?.trim() },
  });
  return { ...unsigned, headers: { ...unsigned.headers, ...signature } };
}

/** A placeholder is never sent on, and neither is the recorder's own token. */
function withClientsKey(
  profile: Profile,
  outbound: Outbound,
  { TOKENTAPE_TOKEN: token }: NodeJS.ProcessEnv,
  calledHost: string | undefined,
): Outbound {
  const isOurs = (key = ""): boolean => key.includes(PLACEHOLDER_KEY) || (key !== "" && key === token);
  const ours = KEY_HEADERS.filter((name) => isOurs(apiKeyOf({ [name]: outbound.headers[name] })));
  const headers = without(outbound.headers, ours);
  const path = isOurs(queryKeyOf(profile, outbound.path)) ? withoutQueryKey(outbound.path) : outbound.path;
  const advice = `set ${credentialVariables(profile)} where tokentape runs`;
  // A stand-in for AWS, such as a local emulator, may take any signature.
  const { host } = new URL(outbound.origin);
  if (profile.signingName && isSigned(headers) && isAwsHost(host) && calledHost !== host)
    throw new Refusal(401, `A request for ${profile.name} must be signed anew: ${advice}.`);
  // What the user has put in a compatible host's place may need no key.
  const needsKey = profile.requireKey && !(profile.lenient && profile.upstream);
  if (needsKey && !apiKeyOf(headers) && !queryKeyOf(profile, path))
    throw new Refusal(401, `No key for ${profile.name}: ${advice}, or send a key.`);
  return { ...outbound, path, headers };
}
