// The least that node:http can do: read the body, look it up, and send prepared bytes at the end of the turn.
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";

const [folder, port] = process.argv.slice(2);
const answers = new Map();
for (const name of readdirSync(folder)) {
  const { request, takes } = JSON.parse(readFileSync(join(folder, name), "utf8"));
  const bytes = Buffer.from(takes[0].frames.map(([, text]) => text).join(""));
  answers.set(JSON.stringify(request.body), { headers: takes[0].headers, bytes });
}

createServer((request, response) => {
  const chunks = [];
  request.on("data", (chunk) => chunks.push(chunk));
  request.on("end", () => {
    const { headers, bytes } = answers.get(Buffer.concat(chunks).toString());
    setImmediate(() => response.writeHead(200, headers).end(bytes));
  });
}).listen(Number(port), "127.0.0.1");
