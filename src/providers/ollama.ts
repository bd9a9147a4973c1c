import { STANDARD_DIALECT } from "../protocols/dialect.js";
import { NUMBERED_CALLS, reasoners } from "./compatible/host.js";
import { genericProfile } from "./generic.js";
import type { Profile } from "./profile.js";

const PORT = 11434;
const CLOUD = "ollama.com";

/** As Ollama's clients read `OLLAMA_HOST`: a URL, or a host and a port, either of which may be left out. */
function urlOf(given: string): string {
  if (given.includes("://")) return given;
  const [, host, port, path] = /^(\[.*]|[^:/]*)(?::(\d*))?(.*)$/s.exec(given) ?? [];
  return `http://${host || "127.0.0.1"}:${port || PORT}${path}`;
}

export const ollama: Profile = {
  ...genericProfile("ollama"),
  upstreamFor: ({ headers }, { OLLAMA_HOST = "" }) =>
    headers.host === CLOUD ? `https://${CLOUD}` : urlOf(OLLAMA_HOST.trim()),
  hosts: [`127.0.0.1:${PORT}`, `localhost:${PORT}`, CLOUD],
  routes: { "/": "ollama_root", "/api": "ollama", "/v1": "ollama_v1" },
  models: ["llama3.2:latest", "qwen3:latest", "nomic-embed-text:latest"],
  byModel: [{ models: ["qwen3-coder*", "*instruct*"] }, reasoners("qwen3* gpt-oss* deepseek-r1*")],
  style: "ollama",
  dialect: {
    ...STANDARD_DIALECT,
    chatReasoning: true,
    chatReasoningField: "reasoning",
    chatWholeCalls: true,
    chatFields: { system_fingerprint: "fp_ollama", "choices[]": { message: NUMBERED_CALLS } },
    responsesStore: false,
    messagesPing: false,
  },
  streamErrorMessage: "an error was encountered while running the model",
  httpErrorBeforeFirstEvent: true,
  clientVariables: (baseURL) => ({ OLLAMA_HOST: baseURL }),
};
