import OpenAI from "openai";

export const clientOf = (scope, options = {}) =>
  new OpenAI({ baseURL: scope.baseURL("openai"), apiKey: "test", logLevel: "off", ...options });

export async function streamed(scope, content, { fields = {}, signal = undefined } = {}) {
  const body = { model: "gpt-test", messages: [{ role: "user", content }], stream: true, ...fields };
  let text = "";
  let finish = null;
  for await (const { choices } of await clientOf(scope).chat.completions.create(body, { signal })) {
    text += choices[0]?.delta?.content ?? "";
    finish ??= choices[0]?.finish_reason;
  }
  return { text, finish };
}

export const naive = async (scope, content = "Hi", options = {}) =>
  (await streamed(scope, content, options)).text;

export async function careful(scope, content = "Hi", options = {}) {
  const { text, finish } = await streamed(scope, content, options);
  if (finish !== "stop") throw new Error("incomplete");
  return text;
}

/** Runs `subject` after a finding's own printed line. */
export async function reproduce(tape, { reproduce: line }, subject) {
  const scope = tape.scope();
  new Function("tape", line)(scope);
  try {
    return await subject(scope);
  } finally {
    await scope.close();
    scope.verify();
  }
}
