export const FIRST_BYTE_MS = 300;
const MS_PER_TOKEN = 10;

/** The latency that an answer reports. A measured one would make the same answer differ from run to run. */
export function latencyFor(outputTokens: number): number {
  return FIRST_BYTE_MS + MS_PER_TOKEN * outputTokens;
}
