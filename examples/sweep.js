import { startTape } from "tokentape";

const PROVIDERS = { chat: "avey", responses: "avey", messages: "anthropic", completions: "leiolai" };

const [style, format] = process.argv.slice(2);
if (!["naive", "careful"].includes(style) || !Object.hasOwn(PROVIDERS, format)) {
  console.error(`Usage: node examples/sweep.js naive|careful ${Object.keys(PROVIDERS).join("|")}`);
  process.exit(2);
}
const { ask } = await import(`./${style}/${format}.js`);

const tape = await startTape();
tape.reply("Angina is chest pain caused by reduced blood flow to the heart.");
const report = await tape.sweep((scope) => ask(scope.baseURL(PROVIDERS[format]), "What is angina?"));
await tape.close();

console.log(report);
process.exitCode = report.ok ? 0 : 1;
