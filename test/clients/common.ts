export const join = (events, pick) => events.map((event) => pick(event) ?? "").join("");

/** The errors of the OpenAI, Anthropic and Google SDKs all have one. */
export const statusOf = (error) => error.status;
