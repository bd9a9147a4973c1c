import * as z from "zod";
import type { Citation, HostedPart, MediaFile, Part, TextPart, ToolPart } from "../core/answer.js";
import { bufferOf, bytesSchema, type WrittenBytes } from "../core/written-bytes.js";
import { isWritable, NOT_JSON } from "../core/written-reply.js";
import { mediaTypeOf } from "../media/media-type.js";
import { stringifyExact } from "../support/json-text.js";
import { lazy } from "../support/lazy.js";
import { splitPieces } from "./pieces.js";

const optionalText = (meaning: string): z.ZodOptional<z.ZodString> => z.string().optional().describe(meaning);

export const toolCallSchema = lazy(() =>
  z.strictObject({
    name: z.string().min(1).describe("The tool's name. It need not be on offer."),
    arguments: z
      .union([z.record(z.string(), z.unknown()), z.string()])
      .refine(isWritable, NOT_JSON)
      .optional()
      .describe(
        'An object, or a string that is sent as it stands, valid or not. { "$integer": "…" } is an exact integer. Default: {}.',
      ),
    id: z.string().min(1).optional().describe("The call's id. Default: a new one."),
  }),
);

const sourceSchema = lazy(() =>
  z
    .strictObject({
      url: optionalText("The page's address. Default: none, for a file or a document of the request."),
      title: optionalText("The page's or document's title, or the file's name. Default: the url."),
      quote: optionalText("The source's own words, for the formats that send them. Default: none."),
    })
    .refine(({ url, title }) => url || title, "needs a url or a title"),
);

export const citationsSchema = lazy(() =>
  z
    .array(
      sourceSchema().safeExtend({
        text: z
          .string()
          .min(1)
          .optional()
          .describe("The words of the answer that it supports. Default: all of them."),
      }),
    )
    .describe("The sources that the text cites. Default: none."),
);

export const partSchema = lazy(() => {
  const error = optionalText("Makes the call fail, with this message or error code. Default: it succeeds.");
  const search = {
    query: z.string().describe("What was searched for."),
    sources: z.array(sourceSchema()).optional().describe("What was found. Default: what the reply cites."),
    error,
  };
  const part = <const Type extends string, Shape extends z.ZodRawShape>(
    type: Type,
    meaning: string,
    shape: Shape,
  ): z.ZodObject<{ type: z.ZodLiteral<Type> } & Shape, z.core.$strict> =>
    z.strictObject({ type: z.literal(type).describe(meaning), ...shape });
  return z.discriminatedUnion("type", [
    part("text", "Text.", {
      text: z.string().describe("The text."),
      citations: citationsSchema().optional(),
    }),
    part("reasoning", "The model's reasoning.", { text: z.string().describe("The reasoning.") }),
    part("tool_call", "A call that the client must answer.", toolCallSchema().shape),
    part("web_search", "A search of the web that the provider has run.", search),
    part("file_search", "A search of uploaded files that the provider has run.", search),
    part("web_fetch", "A page that the provider has read.", {
      url: z.string().describe("The page's address."),
      output: optionalText("The page's text. Default: empty."),
      error,
    }),
    part("code_execution", "Code that the provider has run.", {
      code: z.string().describe("The code. It is not run."),
      output: optionalText("What it printed. Default: nothing."),
      error,
    }),
    part("mcp", "A call that the provider has made to a remote MCP server.", {
      name: z.string().min(1).describe("The tool's name."),
      server: optionalText("The server's name. Default: the request's first server."),
      arguments: toolCallSchema().shape.arguments,
      output: optionalText("What the tool returned. Default: nothing."),
      error,
      needsApproval: z
        .boolean()
        .optional()
        .describe("Asks the client to approve the call, in place of making it. Default: false."),
    }),
    part("image", "An image.", {
      file: bytesSchema()
        .optional()
        .describe("The file to send. Default: one colour, in the size and format asked for."),
    }),
    part("audio", "Speech.", {
      transcript: optionalText("What is said. Default: nothing."),
      file: bytesSchema().optional().describe("The file to send. Default: a tone as long as the transcript."),
    }),
  ]);
});

export type CannedPart = z.input<ReturnType<typeof partSchema>>;
export type CannedCitations = z.input<ReturnType<typeof citationsSchema>>;
type CannedCall = z.input<ReturnType<typeof toolCallSchema>>;

function argumentPieces(given: CannedCall["arguments"] = {}): string[] {
  return splitPieces(typeof given === "string" ? given : stringifyExact(given));
}

/** Its id is empty if the rule leaves that to the answer. */
export function callPart({ id = "", name, arguments: given }: CannedCall): ToolPart {
  return { type: "tool", id, name, pieces: argumentPieces(given) };
}

export function citedText(pieces: readonly string[], given: CannedCitations | undefined): TextPart {
  if (!given) return { type: "text", pieces };
  const whole = pieces.join("");
  const citations = given.map(({ text, ...source }): Citation => {
    const start = text === undefined ? -1 : whole.indexOf(text);
    return text === undefined || start < 0 ? source : { ...source, start, end: start + text.length };
  });
  return { type: "text", pieces, citations };
}

export function fileOf(given: WrittenBytes | undefined): MediaFile | undefined {
  // A copy, since its encoded form is kept, and the caller may use its buffer again.
  const bytes = given && Buffer.from(bufferOf(given));
  return bytes && { bytes, mediaType: mediaTypeOf(bytes) };
}

export function hostedPart(
  tool: HostedPart["tool"],
  input: string,
  result: Partial<HostedPart> = {},
): HostedPart {
  return { ...result, type: "hosted", id: "", tool, pieces: splitPieces(input) };
}

function partOf(given: CannedPart, cited: readonly Citation[]): Part {
  switch (given.type) {
    case "text":
      return citedText(splitPieces(given.text), given.citations);
    case "reasoning":
      return { type: "reasoning", pieces: splitPieces(given.text) };
    case "tool_call":
      return callPart(given);
    case "web_search":
    case "file_search": {
      const own = cited.filter(({ url }) => Boolean(url) === (given.type === "web_search"));
      return hostedPart(given.type, given.query, { sources: given.sources ?? own, error: given.error });
    }
    case "web_fetch":
      return hostedPart(given.type, given.url, { output: given.output, error: given.error });
    case "code_execution":
      return hostedPart(given.type, given.code, { output: given.output, error: given.error });
    case "mcp": {
      const { type, arguments: json, ...call } = given;
      return hostedPart(type, argumentPieces(json).join(""), call);
    }
    case "image":
      return { type: "image", pieces: [], file: fileOf(given.file) };
    case "audio":
      return { type: "audio", pieces: splitPieces(given.transcript ?? ""), file: fileOf(given.file) };
  }
}

/** Text is short for a text part. */
export function partsOf(given: readonly (CannedPart | string)[]): Part[] {
  const parts = given.map(
    (part): CannedPart => (typeof part === "string" ? { type: "text", text: part } : part),
  );
  const citations = parts.flatMap((part) => (part.type === "text" ? (part.citations ?? []) : []));
  const cited = new Map(citations.map(({ url, title, quote }) => [url ?? title, { url, title, quote }]));
  return parts.map((part) => partOf(part, [...cited.values()]));
}
