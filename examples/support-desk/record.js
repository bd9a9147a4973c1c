// Records the suite from a scripted stand-in for the provider, so that it needs no key.
// Its cassettes are therefore marked as synthetic. With a key: TOKENTAPE_RECORD=openai npx vitest run
import { spawn } from "node:child_process";
import { once } from "node:events";
import { startTape } from "tokentape";

const call = (name, input) => ({ toolCalls: [{ name, arguments: input }] });

function reply({ body: { messages } }) {
  const [{ content: system }, { content: question }, , result] = messages;
  const item = /(\w+) came broken/.exec(question)?.[1];
  if (system.includes("billing specialist")) return `We refund the ${item} in full.`;
  if (system.includes("shipping specialist")) return `We collect the ${item} tomorrow.`;
  const found = result && JSON.parse(result.content);
  if (item)
    return found
      ? `I am sorry. ${found.billing} ${found.shipping}`
      : call("consult", { complaint: `A customer's ${item} came broken.` });
  const topic = /policy on (.+)\?/.exec(question)?.[1];
  if (topic) return found ? `Here is our policy. ${found}` : call("search_policy", { topic });
  const number = Number(/\d+/.exec(question));
  return found ? `Your order ${number} is ${found.state}.` : call("get_order", { number });
}

const provider = await startTape();
provider.reply(({ format }) => format === "chat", reply);
const env = {
  ...process.env,
  TOKENTAPE_RECORD: "openai",
  TOKENTAPE_UPSTREAM: `${provider.url}/openai`,
  OPENAI_API_KEY: "",
};
const run = spawn("npx", ["vitest", "run", "--root", import.meta.dirname], { env, stdio: "inherit" });
[process.exitCode] = await once(run, "exit");
await provider.close();
