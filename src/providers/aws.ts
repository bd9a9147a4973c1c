import { existsSync, statSync } from "node:fs";
import type { IncomingHttpHeaders } from "node:http";
import { createRequire } from "node:module";
import { homedir } from "node:os";
import { join } from "node:path";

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

/**
 * Gives a region to an app that has no AWS config, since the SDKs make no client without one. It goes in
 * a config file: `AWS_REGION` would mask a region that the app loads from its own `.env`.
 */
export function defaultRegionVariables(outer: NodeJS.ProcessEnv): Record<string, string> {
  const own =
    outer.AWS_CONFIG_FILE?.replace(/^~/, homedir()) || join(outer.HOME ?? homedir(), ".aws", "config");
  if (existsSync(own) && statSync(own).size > 0) return {};
  const manifest = createRequire(import.meta.url).resolve("tokentape/package.json");
  return { AWS_CONFIG_FILE: join(manifest, "..", "dist", "aws-config") };
}
