import type { VNode } from "preact";

const TONES: Record<string, string> = {
  completed: "good",
  streaming: "accent pulsing",
  aborted: "warn",
  faulted: "bad",
  miss: "bad",
  live: "warn",
  cut: "warn",
  close: "bad",
  reset: "bad",
};

const MEANINGS: Record<string, string> = {
  aborted: "The client left before the end.",
  converted: "From a cassette that differs only in whether it streams.",
  synthetic: "Recorded from an emulator, and not from the provider.",
  estimated: "The times of the frames were not measured.",
  cut: "The client left early, so the take is not whole.",
  close: "The provider closed the connection in mid-body.",
  reset: "The provider reset the connection in mid-body.",
};

/** An outcome, a source or a take's mark. */
export function Badge({ word }: { word: string }): VNode {
  return (
    <span class={`badge ${TONES[word] ?? ""}`} title={MEANINGS[word]}>
      {word}
    </span>
  );
}

export function Status({ status }: { status: number | undefined }): VNode {
  const tone = status === undefined ? "" : status < 400 ? "good" : "bad";
  return <span class={`status ${tone}`}>{status ?? "···"}</span>;
}
