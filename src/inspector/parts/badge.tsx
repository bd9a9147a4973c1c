import type { VNode } from "preact";

const TONES: Record<string, string> = {
  completed: "good",
  streaming: "accent pulsing",
  aborted: "warn",
  faulted: "bad",
  miss: "bad",
  refused: "bad",
  failed: "bad",
  length: "warn",
  content_filter: "warn",
  unfinished: "warn",
  retry: "warn",
  live: "warn",
  stale: "warn",
  cut: "warn",
  close: "bad",
  reset: "bad",
};

const MEANINGS: Record<string, string> = {
  aborted: "The client left before the end.",
  refused: "The answer was an HTTP error that blames the request.",
  failed: "The answer was a server error, or ended in one.",
  length: "The answer stopped at the limit on tokens.",
  content_filter: "A content filter stopped the answer.",
  unfinished: "The stream ends with no finish reason.",
  retry: "It repeats the request before it.",
  converted: "From a cassette that differs only in whether it streams.",
  stale: "A real answer, but to an earlier form of the request. Recording renews it.",
  synthetic: "Recorded from an emulator, and not from the provider.",
  estimated: "The times of the frames were not measured.",
  cut: "The client left early, so the take is not whole.",
  close: "The provider closed the connection in mid-body.",
  reset: "The provider reset the connection in mid-body.",
};

function Badge({ word }: { word: string }): VNode {
  return (
    <span class={`badge ${TONES[word] ?? ""}`} title={MEANINGS[word]}>
      {word}
    </span>
  );
}

/** Outcomes, sources or a take's marks. */
export function Badges({ words }: { words: readonly (string | false | undefined)[] }): VNode {
  return <>{[...new Set(words)].map((word) => word && <Badge key={word} word={word} />)}</>;
}

export function Status({ status }: { status: number | undefined }): VNode {
  const tone = status === undefined ? "" : status < 400 ? "good" : "bad";
  return <span class={`status ${tone}`}>{status ?? "···"}</span>;
}
