import { existsSync, readFileSync } from "node:fs";
import type { IncomingHttpHeaders } from "node:http";
import { createRequire } from "node:module";
import { homedir } from "node:os";
import { join } from "node:path";
import { lazy } from "../support/lazy.js";

const USUAL_REGION = "us-east-1";
/** Strict, since a region becomes part of a host's name. */
const REGION = /(?:^|\.)([a-z]{2,4}(?:-[a-z]+)+-\d+)(?:\.|$)/;
const SIGNATURE = /^AWS4-\S+ Credential=[^/]*\/\d{8}\/([^/]*)/;
const ROLE_VARIABLES = [
  "AWS_WEB_IDENTITY_TOKEN_FILE",
  "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
  "AWS_CONTAINER_CREDENTIALS_FULL_URI",
];
/** Where Linux says that it runs on EC2. */
const EC2_MARKS = ["/sys/hypervisor/uuid", "/sys/class/dmi/id/sys_vendor"];

export function isAwsHost(host: string): boolean {
  return /\.(?:amazonaws\.com|api\.aws)$/.test(host);
}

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

function contentOf(file: string): string {
  try {
    // Most machines have none of these files, and to throw takes longer than to look.
    return existsSync(file) ? readFileSync(file, "utf8") : "";
  } catch {
    return "";
  }
}

function hasSharedFiles(outer: NodeJS.ProcessEnv): boolean {
  const home = outer.HOME ?? homedir();
  const files = [
    outer.AWS_CONFIG_FILE || "~/.aws/config",
    outer.AWS_SHARED_CREDENTIALS_FILE || "~/.aws/credentials",
  ];
  return files.some((file) => contentOf(file.replace(/^~/, () => home)).trim());
}

const isOnEc2 = lazy(() => /amazon|^ec2/i.test(EC2_MARKS.map(contentOf).join("")));

/** Only the metadata service could tell for sure, and it is never asked. */
function mayHaveRole(outer: NodeJS.ProcessEnv): boolean {
  if (ROLE_VARIABLES.some((name) => outer[name])) return true;
  const mayAskMetadata = outer.AWS_EC2_METADATA_DISABLED?.toLowerCase() !== "true";
  return mayAskMetadata && isOnEc2();
}

const manifest = lazy(() => createRequire(import.meta.url).resolve("tokentape/package.json"));

/**
 * The SDKs send nothing without a region and keys, so an app with no AWS setup gets made-up ones.
 * They go in a config file: variables would mask what the app loads from its own `.env`.
 */
export function standInSetup(outer: NodeJS.ProcessEnv): Record<string, string> {
  if (hasSharedFiles(outer) || mayHaveRole(outer)) return {};
  return { AWS_CONFIG_FILE: join(manifest(), "..", "dist", "aws-config") };
}
