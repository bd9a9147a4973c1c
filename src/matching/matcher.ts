import * as z from "zod";
import type { StoredRequest } from "../core/request.js";
import type { Operation } from "../protocols/operation.js";
import { lazy } from "../support/lazy.js";
import { type Pattern, regexSchema } from "../support/pattern.js";
import { stringsIn } from "../support/strings-in.js";
import { dayAndTimePattern } from "../surroundings/days.js";
import { FOLDER_KINDS, statedFolders } from "../surroundings/folders.js";
import type { RecordedIn } from "../surroundings/surroundings.js";
import { Binder, type Binding } from "./binder.js";
import { Comparison, type OnDifference } from "./comparison.js";
import { faultOfIgnore, IgnoredPaths } from "./ignore.js";
import { type IgnoredField, ignoredFields, isSetupPart } from "./ignored-fields.js";
import { NormalForms } from "./normal-form.js";
import { NormalRequest } from "./normal-request.js";
import type { SentRequest } from "./sent-request.js";
import { type Mask, Templates } from "./template.js";
import { isSameJson } from "./written-requests.js";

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
      .describe(
        "Fields that never count: seed, messages.*.name, **.trace_id, query.api-version. system and tools mean the system prompt and the tools in every format. Default: none.",
      ),
    mask: z
      .array(regexSchema())
      .optional()
      .describe('Text that never counts: "date", "uuid", or a regular expression. Default: none.'),
    headers: z
      .array(z.string().regex(/^[\w-]+$/, "must be a header's name"))
      .optional()
      .describe("Request headers that count, and are recorded. Default: none."),
    by: z
      .enum(["request", "order"])
      .optional()
      .describe(
        "With order, a folder's takes play as they were recorded, whatever the bodies are. Default: request.",
      ),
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

/** All that was loosened for two requests to agree. */
export interface Agreement {
  readonly bindings: readonly Binding[];
  readonly ignored: readonly IgnoredField[];
  readonly isReordered: boolean;
  readonly hasRenamedCalls?: boolean | undefined;
  /** The request that the values come from. */
  readonly sent?: SentRequest | undefined;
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
  readonly forms: NormalForms;
  private readonly ignored: IgnoredPaths;
  private readonly masks: readonly Mask[];
  /** By the folders that they were made for. Each lasts as long as a file uses it. */
  private readonly templatesByFolders = new Map<string, WeakRef<Templates>>();
  private readonly templatesByFile = new WeakMap<Recorded, Templates>();

  constructor(readonly settings: MatchSettings = {}) {
    this.ignored = new IgnoredPaths(settings.ignore ?? []);
    this.masks = settings.mask?.map(maskOf) ?? [];
    this.headers = settings.headers?.map((name) => name.toLowerCase()) ?? [];
    this.forms = new NormalForms(this.ignored, this.headers);
  }

  /** `undefined` if `report` stopped it. It is given paths into the normal forms. */
  compare(recorded: Recorded, sent: SentRequest, report: OnDifference): Agreement | undefined {
    const binder = this.binderFor(recorded, sent);
    const leeway = {
      layout: sent.operation.codec?.conversation,
      isFormat1: recorded.isLenient,
      templates: () => this.templatesOf(recorded),
      binder,
    };
    const [before, after] = [this.forms.of(recorded), this.forms.of(sent)];
    const comparison = new Comparison(leeway, report);
    if (!comparison.walk(before.value, after.value)) return undefined;
    const ignored = ignoredFields(before.setAside, after.setAside);
    for (const part of ignored.filter(isSetupPart)) {
      // The answer must name the client's folder, also if only an ignored system prompt says which that is.
      const [old, own] = [part.recorded, part.sent].map(
        (value) => [...stringsIn(value)].flatMap(statedFolders)[0],
      );
      if (old && own) binder.bind(this.templatesOf(recorded).of(old, ""), own);
    }
    const { isReordered, hasRenamedCalls } = comparison;
    return { bindings: [...binder.bindings.values()], ignored, isReordered, hasRenamedCalls, sent };
  }

  /** Only for a request that is written as the recorded one is, and differs at most in its folders. */
  compareAsWritten(recorded: Recorded, sent: SentRequest): Agreement | undefined {
    let binder: Binder | undefined;
    const fits = (one: string, other: string): boolean => {
      if (!one.includes("/")) return false;
      binder ??= this.binderFor(recorded, sent);
      const templates = this.templatesOf(recorded);
      if (binder.moves && templates.isMoved(one, other, binder.moves)) return true;
      const { size } = binder.bindings;
      // A text that states a folder binds it. Any other variable is left to `compare`.
      const isBound = binder.bind(templates.of(one, ""), other) === true && binder.bindings.size > size;
      return isBound && binder.moves?.folders.size === binder.bindings.size;
    };
    if (!isSameJson(recorded.request, sent.request, fits)) return undefined;
    return { bindings: [...(binder?.bindings.values() ?? [])], ignored: [], isReordered: false, sent };
  }

  binderFor(recorded: Recorded, sent: SentRequest): Binder {
    return new Binder(sent, this.masks, () => recorded.daysOfRecording());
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
