import { inSlices } from "../../support/slices.js";
import type { Digest, DigestedMessage } from "./digest.js";

/** The strings and numbers in a value, without the names of its fields. */
function textsIn(value: unknown): string[] {
  if (typeof value === "string" || typeof value === "number") return [String(value)];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(textsIn) : [];
}

/** The ids of the digests that hold every word of `query`, in any case. `factsOf` gives more to look in. */
export async function search(
  digests: readonly Digest[],
  query: string,
  factsOf: (digest: Digest) => unknown,
): Promise<string[]> {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const wordsIn = (value: unknown): string[] => {
    const text = textsIn(value).join("\n").toLowerCase();
    return words.filter((word) => text.includes(word));
  };
  const known = new Map<DigestedMessage, string[]>();
  const wordsInMessage = (message: DigestedMessage): string[] => {
    // Every request has a user, so a role is no word to find it by.
    if (!known.has(message)) known.set(message, wordsIn({ ...message.view, role: "" }));
    return known.get(message) as string[];
  };
  const ids: string[] = [];
  await inSlices(digests, (digest) => {
    const { id, provider, method, path, model, tools, system, messages, attempts } = digest;
    const { takes = attempts.map(({ view }) => view) } = digest;
    const results = takes.map(({ status, marks, source, faults, answer }) => {
      const choices = answer?.choices.map(({ parts, finishReason }) => [
        parts.map(({ name, text, output, error, citations = [], sources = [] }) => [
          [name, text, output, error],
          [...citations, ...sources].map(({ url, title }) => [url, title]),
        ]),
        finishReason,
      ]);
      return [
        status,
        marks,
        source,
        faults,
        choices,
        answer?.error,
        answer?.session?.map((one) => ({ ...one, role: "" })),
      ];
    });
    const found = new Set([
      ...wordsIn([`${method} /${provider}${path}`, model, tools, results, factsOf(digest)]),
      ...[...system, ...messages].flatMap(wordsInMessage),
    ]);
    if (words.every((word) => found.has(word))) ids.push(id);
  });
  return ids;
}
