import type { IncomingHttpHeaders } from "node:http";

const USUAL_REGION = "us-east-1";
/** Strict, since a region becomes part of a host's name. */
const REGION = /(?:^|\.)([a-z]{2,4}(?:-[a-z]+)+-\d+)(?:\.|$)/;
const SIGNATURE = /^AWS4-\S+ Credential=[^/]*\/\d{8}\/([^/]*)/;

export function isSigned({ authorization }: IncomingHttpHeaders): boolean {
  return authorization?.startsWith("AWS4-") ?? false;
}

/** The region that a request is for: the one in its host, else in its signature, else the environment's. */
export function regionOf(
  { host, authorization }: IncomingHttpHeaders,
  environment: NodeJS.ProcessEnv,
): string {
  const signed = SIGNATURE.exec(authorization ?? "")?.[1];
  const named = [host, signed, environment.AWS_REGION, environment.AWS_DEFAULT_REGION];
  return named.map((text) => REGION.exec(text?.trim() ?? "")?.[1]).find(Boolean) ?? USUAL_REGION;
}
