import * as z from "zod";
import { LIST_FIELDS } from "../cassettes/conversation.js";
import type { RecordedIn } from "../cassettes/schema.js";
import { lazy } from "../core/lazy.js";
import { type Pattern, regexSchema } from "../core/pattern.js";
import type { StoredRequest } from "../core/request.js";
import type { Operation } from "../protocols/operation.js";
import { dayAndTimePattern } from "../surroundings/days.js";
import { FOLDER_KINDS } from "../surroundings/folders.js";
import { Binder, type Binding, type SentRequest } from "./binder.js";
import { recordedForm } from "./comparable.js";
import { Comparison, type IgnoredField, type Leeway, type OnDifference } from "./comparison.js";
import { faultOfIgnore, IgnoredPaths, type Path } from "./ignore.js";
import { incidentalEntry, incidentalField } from "./incidental.js";
import { NormalRequest } from "./normal-request.js";
import { type Mask, Templates } from "./template.js";

export const matchSchema = lazy(() =>
  z.strictObject({
    ignore: z
      .array(
        z
          .string()
          .min(1)
          .refine((entry) => !faultOfIgnore(entry), {
            error: ({ input }) => `"${input}" ${faultOfIgnore(String(input))}`,
          }),
      )
      .optional()
      .describe("Fields that never count: seed, messages.*.name, **.trace_id, query.api-version."),
    mask: z
      .array(regexSchema())
      .optional()
      .describe('Text that never counts: "date", "uuid", or a regular expression.'),
    headers: z
      .array(z.string().regex(/^[\w-]+$/, "must be a header's name"))
      .optional()
      .describe("Request headers that count, and are recorded."),
    by: z
      .enum(["request", "order"])
      .optional()
      .describe("With order, a folder's takes play as they were recorded, whatever the bodies are."),
  }),
);

export type MatchSettings = z.output<ReturnType<typeof matchSchema>>;

/** What matching needs of a cassette. */
export interface Recorded {
  readonly isLenient: boolean;
  readonly request: StoredRequest;
  readonly operation: Operation;
  readonly recordedIn: RecordedIn;
  /** As `2027-01-31`. Asked only where a date differs. */
  daysOfRecording(): readonly string[];
}

/** All that had to give way for two requests to agree. */
export interface Agreement {
  readonly bindings: readonly Binding[];
  readonly ignored: readonly IgnoredField[];
  readonly isReordered: boolean;
}

export const READY_MADE_MASKS = new Map([
  ["date", dayAndTimePattern],
  ["uuid", () => /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/gi],
]);

function maskOf(pattern: Pattern): Mask {
  const readyMade = READY_MADE_MASKS.get(pattern.source.replace(/s$/, ""));
  if (!readyMade) return pattern;
  return {
    spans: (text) =>
      Array.from(text.matchAll(readyMade()), ({ 0: found, index }) => [index, index + found.length]),
  };
}

/** Compares requests under one `match` setting. It touches no file. */
export class Matcher {
  readonly headers: readonly string[];
  /** Whether two conversations of different lengths are sure to differ. */
  readonly countsItems: boolean;
  private readonly ignored: IgnoredPaths;
  private readonly masks: readonly Mask[];
  /** By the folders that they were made for. Each lasts as long as a file uses it. */
  private readonly templatesByFolders = new Map<string, WeakRef<Templates>>();
  private readonly templatesByFile = new WeakMap<Recorded, Templates>();
  private readonly matchedItems: Leeway["matchedItems"] = new WeakMap();

  constructor(readonly settings: MatchSettings = {}) {
    this.ignored = new IgnoredPaths(settings.ignore ?? []);
    this.masks = settings.mask?.map(maskOf) ?? [];
    this.headers = settings.headers?.map((name) => name.toLowerCase()) ?? [];
    this.countsItems = !LIST_FIELDS.some((field) => this.ignored.coversItemOf(["body", field]));
  }

  /** `undefined` if `report` stopped it. */
  compare(recorded: Recorded, sent: SentRequest, report: OnDifference): Agreement | undefined {
    const binder = new Binder(sent, this.masks, () => recorded.daysOfRecording());
    const leeway = {
      ignored: this.ignored,
      incidental: (path: Path) =>
        sent.isKnownFormat ? incidentalField(path, sent.request, sent.format) : undefined,
      headers: this.headers,
      isFormat1: recorded.isLenient,
      templates: () => this.templatesOf(recorded),
      binder,
      matchedItems: this.matchedItems,
    };
    const comparison = new Comparison(leeway, report);
    if (!comparison.walk(recordedForm(recorded), sent.request)) return undefined;
    return {
      bindings: [...binder.bindings.values()],
      ignored: comparison.ignored,
      isReordered: comparison.isReordered,
    };
  }

  /** Whether a field may differ in requests that match, with no variable in it. */
  mayIgnore(path: Path, format: string | undefined): boolean {
    if (path[0] === "headers") return !this.headers.includes(path[1] as string);
    return (this.ignored.covering(path) ?? incidentalEntry(path, format)) !== undefined;
  }

  templatesOf(recorded: Recorded): Templates {
    let templates = this.templatesByFile.get(recorded);
    if (!templates) {
      const { recordedIn } = recorded;
      const folders = JSON.stringify(FOLDER_KINDS.map((kind) => recordedIn[kind]));
      templates = this.templatesByFolders.get(folders)?.deref();
      if (!templates) {
        templates = new Templates(recordedIn, this.masks);
        this.templatesByFolders.set(folders, new WeakRef(templates));
      }
      this.templatesByFile.set(recorded, templates);
    }
    return templates;
  }

  shapeOf(request: StoredRequest, operation: Operation): NormalRequest {
    return new NormalRequest(request, operation, this.ignored, this.masks);
  }
}
