import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import OpenAI from "openai";

// One client for every visitor. It reads OPENAI_BASE_URL, which `tokentape serve --` sets.
const openai = new OpenAI({ maxRetries: 0 });

const PAGE = `<!doctype html>
<title>Ask</title>
<form><input aria-label="Question"> <button>Ask</button></form>
<output></output>
<script>
  document.querySelector("form").onsubmit = async (event) => {
    event.preventDefault();
    const response = await fetch("/ask", { method: "POST", body: document.querySelector("input").value });
    document.querySelector("output").textContent = await response.text();
  };
</script>`;

async function answer(request) {
  const messages = [{ role: "user", content: await text(request) }];
  // All that the tests need of the app: it passes on the baggage of the request that it is serving.
  const headers = { baggage: request.headers.baggage };
  try {
    const completion = await openai.chat.completions.create({ model: "gpt-4o", messages }, { headers });
    return completion.choices[0].message.content;
  } catch (error) {
    return error.status === 429 ? "Too busy. Try again." : "Something went wrong.";
  }
}

const server = createServer(async (request, response) => {
  if (request.method === "POST") response.setHeader("content-type", "text/plain").end(await answer(request));
  else response.setHeader("content-type", "text/html").end(PAGE);
});
server.listen(0, "127.0.0.1", () =>
  console.log(
    `The app is at http://127.0.0.1:${server.address().port}, and calls ${process.env.TOKENTAPE_URL}`,
  ),
);
