import * as z from "zod";
import { LONGEST_WAIT_MS } from "../core/clock.js";
import { dialectSchema } from "../protocols/dialect.js";
import { ENDPOINTS, type EndpointName, STYLES, type StyleName } from "../protocols/index.js";
import { MODEL_TABLES } from "../protocols/models/facts.js";
import { lazy } from "../support/lazy.js";
import { optionalFields } from "../support/validate.js";

const duration = lazy(() => z.number().positive().max(LONGEST_WAIT_MS));
const tokens = lazy(() => z.int().positive());
const names = lazy(() => z.array(z.string().min(1)));

export const rateLimitSchema = lazy(() =>
  z.strictObject({
    requests: z.int().nonnegative().optional().describe("Requests in each window. Default: no limit."),
    tokens: z
      .int()
      .nonnegative()
      .optional()
      .describe("Input and output tokens in each window. Default: no limit."),
    concurrent: z.int().nonnegative().optional().describe("Responses open at once. Default: no limit."),
    windowMs: duration().optional().describe("The length of a window. Default: a minute."),
  }),
);

export type RateLimit = z.infer<ReturnType<typeof rateLimitSchema>>;

const continuousSchema = lazy(() =>
  z.strictObject({
    path: z.string().startsWith("/").describe("Where a session is opened."),
    contextSuffix: z.string().startsWith("/").describe("After a session's path: where more context is sent."),
    stopSuffix: z.string().startsWith("/").describe("After a session's path: where it is stopped."),
    startedEvent: z.string().describe("The name of the event that opens a session."),
    deltaEvent: z.string().describe("The name of the event that carries output."),
    contextEvent: z.string().describe("The name of the event that accepts more context."),
    stoppedEvent: z.string().describe("The name of the event that ends a session."),
  }),
);

const modesSchema = lazy(() =>
  z.strictObject({
    names: names().describe("The values of `mode`. A key whose text holds one is restricted to it."),
    keys: z.record(z.string(), z.string()).describe('Keys with their kinds: a mode, or "unrestricted".'),
  }),
);

const reasoningSchema = lazy(() =>
  z
    .enum(["always", "by-default", "on-request", "never"])
    .describe(
      "When generated answers begin with reasoning. by-default: unless the request turns it off. never also leaves out a rule's.",
    ),
);

const OWN = "the provider's own";

const dialectChangeSchema = lazy(() =>
  optionalFields(dialectSchema(), OWN).describe(
    "How its responses differ from those of the format's maker. In a merge patch, null removes a field, a key that ends in [] patches each item of a list, one that ends in ? is only a default, and {name} in a text stands for that field.",
  ),
);

/** How a provider behaves. None of it names a host or a file, so any scope may change it. */
const behaviourSchema = lazy(() =>
  z.strictObject({
    routes: z
      .record(z.string().startsWith("/"), z.enum(Object.keys(ENDPOINTS) as EndpointName[]))
      .describe("The emulated paths. {name} stands for one segment, and {+name} for several."),
    models: names().describe("What the models endpoint lists."),
    anyModel: z.boolean().describe("Whether an unlisted model is accepted."),
    modelTable: z
      .enum(MODEL_TABLES)
      .nullable()
      .describe("Whose models' limits, features and aliases apply. Other models have none."),
    anyField: z.boolean().describe("Whether a field that the API's description lacks is accepted."),
    providerChecks: z
      .boolean()
      .describe("Whether to refuse all that the format's own maker does, and not only a malformed request."),
    lenient: z
      .boolean()
      .describe(
        "Whether Chat, embeddings and files accept the options that compatible hosts add, and so check only a request's outline.",
      ),
    requireKey: z.boolean().describe("Whether a request with no key gets a 401."),
    dialect: dialectSchema(),
    style: z
      .enum(Object.keys(STYLES) as StyleName[])
      .describe("Whose error bodies, headers and model list to copy."),
    reasoning: reasoningSchema(),
    byModel: z
      .array(
        z.strictObject({
          models: names().describe("Their names, in which * stands for any text."),
          ...optionalFields(
            z.strictObject({ reasoning: reasoningSchema(), dialect: dialectChangeSchema() }),
            OWN,
          ).shape,
        }),
      )
      .describe("How some models differ. The first entry that names the request's model applies."),
    contextTokens: tokens().nullable().describe("The most tokens that a prompt may have."),
    maxOutputTokens: tokens().nullable().describe("The most output tokens that a request may ask for."),
    defaultCompletionTokens: tokens()
      .nullable()
      .describe("The max_tokens of a text Completions request with none."),
    heartbeatMs: duration().nullable().describe("How often a gap in a stream gets a comment."),
    readTimeoutMs: duration().nullable().describe("How long a connection may go without a byte."),
    streamErrorMessage: z
      .string()
      .describe("What an error in mid-stream says, unless the fault has a message."),
    httpErrorBeforeFirstEvent: z.boolean().describe("Whether an error before any event is an HTTP error."),
    efforts: names().nullable().describe("The accepted reasoning efforts."),
    responsesFields: names().nullable().describe("The only fields that Responses accepts."),
    shownLimits: z
      .strictObject({
        requests: tokens().describe("Requests a minute."),
        tokens: tokens().describe("Tokens a minute."),
      })
      .nullable()
      .describe(
        "The limits a minute that rate-limit headers show where rateLimit sets none. They are not enforced.",
      ),
    promptCaching: z.boolean().describe("Whether usage shows a prefix that came before as cached."),
    rateLimit: rateLimitSchema().nullable().describe("The limit that is enforced, for each key."),
    modes: modesSchema().nullable(),
    continuous: continuousSchema().nullable(),
  }),
);

export const behaviourOverrideSchema = lazy(() =>
  optionalFields(
    behaviourSchema().extend({
      dialect: dialectChangeSchema(),
      modes: optionalFields(modesSchema(), OWN)
        .nullable()
        .describe("The modes that a request can ask for, and the keys that may."),
      continuous: optionalFields(continuousSchema(), OWN)
        .nullable()
        .describe("The paths and events of continuous sessions."),
    }),
    OWN,
  ),
);

export type Behaviour = z.infer<ReturnType<typeof behaviourSchema>>;
export type BehaviourOverride = z.infer<ReturnType<typeof behaviourOverrideSchema>>;
