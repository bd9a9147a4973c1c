import { anthropicFor, openaiFor, said } from "../support/targets.js";

async function collect(result, stream) {
  const events = [];
  if (stream) for await (const event of result) events.push(event);
  return stream ? events : [result];
}

const join = (events, pick) => events.map((event) => pick(event) ?? "").join("");

/** One request through an official SDK's plain `create`, assembled as an app would by hand. */
const CLIENTS = {
  async chat(tape, { provider, model, stream }, { prompt, limit, stop, tools }) {
    const result = await openaiFor(tape, provider).chat.completions.create({
      model,
      stream,
      stop,
      messages: said(prompt),
      max_tokens: limit,
      tools: tools?.map((tool) => ({ type: "function", function: tool })),
      stream_options: stream ? { include_usage: true } : undefined,
    });
    const events = await collect(result, stream);
    const choices = events.flatMap((event) => event.choices);
    const deltas = choices.map(({ delta, message }) => delta ?? message);
    const calls = [];
    for (const [position, call] of deltas.flatMap((delta) => delta.tool_calls ?? []).entries()) {
      const index = call.index ?? position;
      calls[index] ??= { name: call.function.name, json: "" };
      calls[index].json += call.function.arguments;
    }
    return {
      text: join(deltas, (delta) => delta.content),
      reasoning: join(deltas, (delta) => delta.reasoning_content),
      calls,
      ending: join(choices, (choice) => choice.finish_reason),
      output: events.at(-1).usage.completion_tokens,
    };
  },

  async responses(tape, { provider, model, stream }, { prompt, limit, tools }) {
    const result = await openaiFor(tape, provider).responses.create({
      model,
      stream,
      input: prompt,
      max_output_tokens: limit,
      tools: tools?.map((tool) => ({ type: "function", ...tool })),
    });
    const events = await collect(result, stream);
    const { output, status, incomplete_details, usage } = stream ? events.at(-1).response : result;
    const deltas = (type, id) =>
      join(events, (event) => (event.type === type && (!id || event.item_id === id) ? event.delta : ""));
    return {
      text: stream ? deltas("response.output_text.delta") : result.output_text,
      reasoning: join(output, (item) => item.summary?.[0].text),
      calls: output
        .filter(({ type }) => type === "function_call")
        .map(({ id, name, arguments: json }) => ({
          name,
          json: stream ? deltas("response.function_call_arguments.delta", id) : json,
        })),
      ending: incomplete_details?.reason ?? status,
      output: usage.output_tokens,
    };
  },

  async messages(tape, { provider, model, stream }, { prompt, limit = 1024, stop, tools }) {
    const result = await anthropicFor(tape, provider).messages.create({
      model,
      stream,
      messages: said(prompt),
      max_tokens: limit,
      stop_sequences: stop,
      tools: tools?.map(({ name, parameters }) => ({ name, input_schema: parameters })),
    });
    const events = await collect(result, stream);
    const pieces = stream ? events.map(({ delta }) => delta ?? {}) : [...result.content, result];
    const blocks = stream ? events.flatMap((event) => event.content_block ?? []) : result.content;
    const fragments = (index) =>
      join(events, (event) => (event.index === index ? event.delta?.partial_json : ""));
    return {
      text: join(pieces, (piece) => piece.text),
      reasoning: join(pieces, (piece) => piece.thinking),
      calls: blocks.flatMap(({ type, name, input }, index) =>
        type === "tool_use" ? { name, json: stream ? fragments(index) : JSON.stringify(input) } : [],
      ),
      ending: join(pieces, (piece) => piece.stop_reason),
      output: events.findLast(({ usage }) => usage).usage.output_tokens,
    };
  },

  async completions(tape, { provider, model, stream }, { prompt, limit = 1024, stop }) {
    const result = await openaiFor(tape, provider).completions.create({
      model,
      stream,
      prompt,
      stop,
      max_tokens: limit,
      stream_options: stream ? { include_usage: true } : undefined,
    });
    const events = await collect(result, stream);
    const choices = events.flatMap((event) => event.choices);
    return {
      text: join(choices, (choice) => choice.text),
      reasoning: "",
      calls: [],
      ending: join(choices, (choice) => choice.finish_reason),
      output: events.at(-1).usage.completion_tokens,
    };
  },
};

export function create(tape, target, request) {
  return CLIENTS[target.format](tape, target, request);
}

/** Each format's name for each ending. */
export const ENDINGS = {
  chat: { stop: "stop", length: "length", filter: "content_filter", tools: "tool_calls", sequence: "stop" },
  responses: { stop: "completed", length: "max_output_tokens", filter: "content_filter", tools: "completed" },
  messages: {
    stop: "end_turn",
    length: "max_tokens",
    filter: "refusal",
    tools: "tool_use",
    sequence: "stop_sequence",
  },
  completions: { stop: "stop", length: "length", filter: "content_filter", sequence: "stop" },
};
