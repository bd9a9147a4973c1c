import * as z from "zod";
import { lazy } from "../support/lazy.js";
import { anthropicProtocol } from "./anthropic/index.js";
import { azureProtocol } from "./azure/index.js";
import { bedrockProtocol } from "./bedrock/index.js";
import { cohereProtocol } from "./cohere/index.js";
import { geminiProtocol } from "./gemini/index.js";
import { ollamaProtocol } from "./ollama/index.js";
import { compatibleProtocol } from "./openai/compatible.js";
import { openaiProtocol } from "./openai/index.js";
import type { Protocol } from "./protocol.js";
import { vercelProtocol } from "./vercel/index.js";

const PROTOCOLS = [
  openaiProtocol,
  anthropicProtocol,
  geminiProtocol,
  azureProtocol,
  bedrockProtocol,
  ollamaProtocol,
  compatibleProtocol,
  cohereProtocol,
  vercelProtocol,
] as const satisfies readonly Protocol[];

type KeysOf<Parts> = Parts extends unknown ? keyof Parts & string : never;
type NameOf<Kind extends keyof Protocol> = KeysOf<(typeof PROTOCOLS)[number][Kind]>;

function gather<Kind extends keyof Protocol>(kind: Kind): Record<NameOf<Kind>, Protocol[Kind][string]> {
  return Object.assign({}, ...PROTOCOLS.map((protocol) => protocol[kind]));
}

export type StyleName = NameOf<"styles">;
export type EndpointName = NameOf<"endpoints">;

export const CODECS = gather("codecs");
export const STYLES = gather("styles");
export const ENDPOINTS = gather("endpoints");
export const FORMATS = Object.keys(CODECS) as NameOf<"codecs">[];
export const formatSchema = lazy(() => z.enum(FORMATS));

export type Format = z.infer<ReturnType<typeof formatSchema>>;
