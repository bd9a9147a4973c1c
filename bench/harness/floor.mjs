// The least that node:http can do. "prepared" sends bytes that it holds already; "parses" parses each body and a file.
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";

const [folder, port, work] = process.argv.slice(2);

function read(name) {
  const { request, headers, frames } = JSON.parse(readFileSync(join(folder, name), "utf8"));
  return { request, headers, bytes: Buffer.from(frames.join("")) };
}

function readFor(body) {
  const last = JSON.parse(body).messages.at(-1);
  return read(encodeURIComponent(last.tool_call_id ?? last.content.split(":")[0]));
}

const answers = work === "prepared" ? readdirSync(folder).map(read) : [];
const prepared = new Map(answers.map((answer) => [JSON.stringify(answer.request), answer]));

createServer((request, response) => {
  const chunks = [];
  request.on("data", (chunk) => chunks.push(chunk));
  request.on("end", () => {
    const body = Buffer.concat(chunks).toString();
    const { headers, bytes } = work === "prepared" ? prepared.get(body) : readFor(body);
    setImmediate(() => response.writeHead(200, headers).end(bytes));
  });
}).listen(Number(port), "127.0.0.1");
