// What an empty page offers to try.

export const RECORDING_COMMANDS = "tokentape record openai -- npm test\ntokentape import traffic.har";

export function sampleRequest(url: string): string {
  return `curl -N '${url.replaceAll("'", "%27")}/openai/v1/chat/completions' \\
  -H 'authorization: Bearer test' -H 'content-type: application/json' \\
  -d '{"model":"gpt-4o","stream":true,"messages":[{"role":"user","content":"Hello"}]}'`;
}
