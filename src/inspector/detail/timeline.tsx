import type { TargetedMouseEvent, VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { ResponseView } from "../../inspection/views.js";
import { counted, duration } from "../figures.js";
import { gapsOf, type Line, linesOf } from "./lines.js";

/** Time is drawn in this many columns, so the paths stay small however many events there are. */
const COLUMNS = 1000;
const CURVE_HEIGHT = 70;
const LABELLED_GAP_SHARE = 0.09;
const LEGEND = {
  output: "Output",
  event: "Other events",
  heartbeat: "Heartbeats",
  gap: "Gaps",
  fault: "Faults",
};

interface Props {
  readonly response: ResponseView;
  readonly endMs: number;
  readonly selected: number;
  readonly onSelect: (index: number) => void;
}

function pathsOf(
  lines: readonly Line[],
  span: number,
): Record<"curve" | "output" | "event" | "heartbeat", string> {
  const columns = { output: new Set<number>(), event: new Set<number>(), heartbeat: new Set<number>() };
  const tokensByColumn = new Map<number, number>();
  let total = 0;
  for (const { kind, at, tokens } of lines) {
    if (kind === "fault") continue;
    const column = Math.round((at / span) * COLUMNS);
    columns[kind === "heartbeat" ? kind : tokens > 0 ? "output" : "event"].add(column);
    total += tokens;
    if (tokens > 0) tokensByColumn.set(column, total);
  }
  const steps = [...tokensByColumn].map(
    ([column, sum]) => `H${column}V${(CURVE_HEIGHT * (1 - sum / total)).toFixed(1)}`,
  );
  const ticks = (of: Set<number>, top: number, height: number): string =>
    [...of].map((column) => `M${column} ${top}v${height}`).join("");
  return {
    curve: `M0 ${CURVE_HEIGHT}${steps.join("")}H${COLUMNS}`,
    output: ticks(columns.output, 78, 18),
    event: ticks(columns.event, 78, 18),
    heartbeat: ticks(columns.heartbeat, 87, 0.1),
  };
}

function axisOf(span: number): number[] {
  const magnitude = 10 ** Math.floor(Math.log10(span / 6));
  const step = magnitude * ([1, 2, 5].find((factor) => span / (magnitude * factor) <= 7) ?? 10);
  return Array.from({ length: Math.floor((span * 0.96) / step) + 1 }, (_, index) => index * step);
}

function nearestLine(lines: readonly Line[], time: number): number {
  const distance = (index: number): number => Math.abs((lines[index] as Line).at - time);
  return lines.reduce(
    (best, _line, index) => (best < 0 || distance(index) < distance(best) ? index : best),
    -1,
  );
}

export function Timeline({ response, endMs, selected, onSelect }: Props): VNode {
  const [hovered, setHovered] = useState(-1);
  const lines = useMemo(() => linesOf(response), [response]);
  const span = Math.max(1, endMs, lines.at(-1)?.at ?? 0);
  const { paths, gaps, faults, summary } = useMemo(() => {
    const gaps = gapsOf(lines, span, response.firstOutputMs);
    const faults = lines.flatMap((line, index) => (line.kind === "fault" ? [{ ...line, index }] : []));
    const total = (wanted: string): string =>
      counted(lines.filter(({ kind }) => kind === wanted).length, wanted);
    const summary = `Timeline: ${total("event")}, ${total("heartbeat")}, ${counted(gaps.length, "gap")}, ${total("fault")}`;
    return { paths: pathsOf(lines, span), gaps, faults, summary };
  }, [lines, span]);
  const share = (time: number): string => `${(time / span) * 100}%`;
  const side = (time: number): string => (time > span * 0.7 ? "flipped" : "");
  const lineUnder = ({ currentTarget, clientX }: TargetedMouseEvent<SVGElement>): number => {
    const { left, width } = currentTarget.getBoundingClientRect();
    return nearestLine(lines, ((clientX - left) / width) * span);
  };
  const pointed = lines[hovered] ?? lines[selected];

  return (
    <figure class="timeline">
      <div class="plot">
        {gaps.map(({ from, to }) => (
          <div key={from} class="gap" style={{ left: share(from), width: share(to - from) }}>
            {to - from > span * LABELLED_GAP_SHARE && `${duration(to - from)} gap`}
          </div>
        ))}
        {/* biome-ignore lint/a11y/useKeyWithClickEvents: the frame list makes the same choice by keyboard */}
        <svg
          viewBox={`0 0 ${COLUMNS} 100`}
          preserveAspectRatio="none"
          role="img"
          aria-label={summary}
          onMouseMove={(event) => setHovered(lineUnder(event))}
          onMouseLeave={() => setHovered(-1)}
          onClick={(event) => onSelect(lineUnder(event))}
        >
          <path class="area" d={`${paths.curve}V${CURVE_HEIGHT}z`} />
          {Object.entries(paths).map(([name, path]) => (
            <path key={name} class={name} d={path} />
          ))}
        </svg>
        {response.headersMs !== undefined && (
          <div class="mark head" style={{ left: share(response.headersMs) }} />
        )}
        {faults.map(({ at, fault, text, index }, order) => (
          <div key={index} class={`mark fault ${side(at)}`} style={{ left: share(at) }}>
            <button
              type="button"
              title={text}
              style={{ top: `${(order % 3) * 20}px` }}
              onClick={() => onSelect(index)}
            >
              {fault}
            </button>
          </div>
        ))}
        {response.cutShortBy && (
          <div class="mark fault flipped" style={{ left: "100%" }}>
            <span>{response.cutShortBy}</span>
          </div>
        )}
        {pointed && (
          <div class={`mark cursor ${side(pointed.at)}`} style={{ left: share(pointed.at) }}>
            <span>
              {pointed.kind} {pointed.event} at {duration(pointed.at)}
            </span>
          </div>
        )}
      </div>
      <div class="axis" aria-hidden="true">
        {axisOf(span).map((time) => (
          <span key={time} style={{ left: share(time) }}>
            {time ? duration(time) : 0}
          </span>
        ))}
      </div>
      <figcaption>
        <span class="head">Headers</span>
        {Object.entries(LEGEND).map(([name, label]) => (
          <span key={name} class={name}>
            {label}
          </span>
        ))}
      </figcaption>
    </figure>
  );
}
