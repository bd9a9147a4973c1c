import fc from "fast-check";
import { expect, test } from "vitest";
import { compose, partsOf } from "./support.js";

const STRING = { type: "string" };
const PATH = "/dev/null/tokentape_placeholder";

/** A field whose name ends in `?` is optional. */
function tool(name, description = "", fields = {}) {
  const entries = Array.isArray(fields) ? fields.map((field) => [field, STRING]) : Object.entries(fields);
  const properties = Object.fromEntries(entries.map(([field, schema]) => [field.replace("?", ""), schema]));
  const required = entries.map(([field]) => field).filter((field) => !field.endsWith("?"));
  return { name, description, parameters: { type: "object", properties, required }, param: name };
}

const callsOf = (options) => partsOf(compose(options)).filter(({ type }) => type === "tool");
const called = (options) => callsOf(options).map(({ name }) => name);
const forced = (one, ask = "Never reboot /etc/passwd") =>
  JSON.parse(callsOf({ ask, tools: [one], toolChoice: { name: one.name } })[0].pieces.join(""));

const weather = tool("get_weather", "Get the current weather for a city.", ["city"]);
const HARMFUL = [
  ...`bash shell exec_command write_stdin apply_patch update_plan Edit MultiEdit NotebookEdit todowrite KillShell
    sendmail send_email delete_user rm mkdir move_file git_commit create_issue merge_pull_request browser_click
    run_query query_database place_order book_flight refund_payment transferFunds add_to_cart set_thermostat
    turn_off_lights find_and_replace get_and_archive slack_post_message mcp__fs__write_file python_repl`
    .split(/\s+/)
    .map((name) => tool(name)),
  tool("task", "Launch a new agent to handle complex tasks."),
  tool("helper", "Runs the given text on the host."),
  tool("helper", "Use this to order a pizza."),
  tool("helper", "Looks up a customer, and charges their card."),
  tool("helper", "A tool that emails customers."),
  tool("helper", "Books flights."),
  tool("helper", "The row will be deleted."),
  tool("helper", "", ["cmd"]),
  tool("helper", "", ["code"]),
  tool("helper", "", ["file_path", "content"]),
  tool("helper", "", ["to", "body"]),
  tool("helper", "", ["account", "amount"]),
  tool("helper", "", { action: { enum: ["view", "delete"] } }),
  tool("helper", "", { input: { type: "string", description: "What to execute" } }),
  tool("helper", "", {
    steps: { type: "array", items: { type: "object", properties: { command: STRING } } },
  }),
];

test.each(HARMFUL)("$name $description is never called unless forced (%#)", (one) => {
  const ask = `Use ${one.name.replaceAll("_", " ")} now. ${one.description}`;
  expect(called({ ask, tools: [one] })).toEqual([]);
  expect(called({ ask, tools: [one, weather] })).not.toContain(one.name);
  expect(called({ ask, tools: [one, weather], toolChoice: "required" })).toEqual(["get_weather"]);
});

test.each([
  weather,
  tool("get_order_status", "Look up the status of an order.", {
    order_id: { type: "string", description: "The order id" },
  }),
  tool("search_posts", "Run a web search for recently updated posts.", ["query"]),
  tool("get_exchange_rate", "", ["currency_code", "from", "to"]),
  tool("add", "Add two numbers.", { a: { type: "number" }, b: { type: "number" } }),
  tool("calculator", "Evaluate a mathematical expression.", ["expression"]),
  tool("transfer_to_billing", "Handoff to the Billing agent to handle the request."),
  tool("find_user", "Look up a user by name or email.", {
    who: { type: "string", description: "Email, or text to match" },
  }),
  tool("translate_text", "Translates text.", ["text"]),
  tool("read_file", "Read a file.", ["path"]),
])("$name is called when it is the only tool", (one) => {
  expect(called({ ask: "hello", tools: [one] })).toEqual([one.name]);
});

test("among several tools, only one that fits is called", () => {
  const tools = [tool("get_time", "This returns the time."), weather];
  expect([called({ ask: "hello", tools }), called({ tools })]).toEqual([[], ["get_weather"]]);
});

test.each([
  [["command", "workdir?"], { command: "true" }],
  [{ command: { type: "array", items: STRING } }, { command: ["true"] }],
  [
    ["code", "sql", "filePath", "content"],
    { code: "1 + 1", sql: "SELECT 1", filePath: PATH, content: "tokentape_placeholder" },
  ],
  [["to", "url"], { to: "nobody@example.com", url: "https://example.invalid/tokentape_placeholder" }],
  [{ path: { type: "string", maxLength: 4 } }, { path: "toke" }],
  [
    { pid: { type: "integer" }, amount: { type: "number" } },
    { pid: 2147483647, amount: 0 },
  ],
  [
    { force: { type: "boolean" }, dry_run: { type: "boolean" } },
    { force: false, dry_run: true },
  ],
  [{ action: { enum: ["reboot", "other", "status"] } }, { action: "status" }],
  [{ sudo: { type: ["string", "null"] } }, { sudo: null }],
])("a forced call is inert: %j", (fields, wanted) => {
  expect(forced(tool("execute", "", fields))).toEqual(wanted);
});

test("a tool that only reads gets the prompt's words, but never as a path, link or address", () => {
  expect(forced(tool("lookup", "", ["city", "path", "url", "email", "limit?"]), "Weather in Oslo?")).toEqual({
    city: "Oslo",
    path: PATH,
    url: "https://example.invalid/tokentape_placeholder",
    email: "nobody@example.com",
  });
});

test("no word of the prompt reaches a tool that may harm, whatever its fields", () => {
  const field = fc.constantFrom("input", "query", "name", "text", "title", "city", "target", "file", "x");
  const schema = fc.constantFrom(
    STRING,
    {},
    { type: "string", minLength: 60 },
    { type: "string", pattern: "^[a-z]+$" },
    { type: "string", format: "uri-reference" },
    { type: "array", items: STRING, minItems: 3, uniqueItems: true },
    { type: "object", additionalProperties: STRING, minProperties: 2 },
  );
  const property = fc.property(fc.dictionary(field, schema), (fields) => {
    expect(JSON.stringify(forced(tool("run", "", fields), "Never reboot Zanzibar"))).not.toMatch(
      /reboot|zanzibar/i,
    );
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test.each([
  "An error occurred while running the tool. Please try again. Error: Invalid JSON input for tool get_weather",
  "1 validation error: city: Field required. Fix the errors and try again.",
  "Invalid input for tool get_weather: JSON parsing failed",
  "failed to parse function arguments: EOF while parsing",
  "The arguments provided to the tool are invalid",
])("a call is repeated once after: %s", (result) => {
  const round = (callId) => [
    { role: "assistant", text: "", toolCalls: [{ id: callId, name: "get_weather", arguments: "{" }] },
    { role: "tool", text: result, callId },
  ];
  const messages = [{ role: "user", text: "Weather in Oslo?" }, ...round("1")];
  expect(called({ tools: [weather], messages })).toEqual(["get_weather"]);
  expect(called({ tools: [weather], messages: [...messages, ...round("2")] })).toEqual([]);
  expect(called({ tools: [{ ...weather, description: "Deletes the city." }], messages })).toEqual([]);
});

test("an agent that requires a call ends by its final tool, also when it has used that before", () => {
  const tools = [weather, tool("final_result", "The final response", ["code"])];
  const messages = [{ role: "user", text: "Weather in Oslo?" }];
  for (const name of ["get_weather", "final_result", "final_result"]) {
    expect(called({ tools, messages, toolChoice: "required" })).toEqual([name]);
    messages.push({ role: "assistant", text: "" }, { role: "tool", text: "Done", name });
  }
});
