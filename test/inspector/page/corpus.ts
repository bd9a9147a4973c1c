import { expect } from "vitest";
import { VIEW_SCHEMAS } from "../../../src/inspection/views.js";
import { hasCorpus, wideExchanges } from "../../support/corpus.js";
import { tapeFor } from "../../support/http.js";
import { browserTest, detailOf, openInspector, panelOf, textOf } from "../browser.js";
import { read } from "../traffic.js";

/** Sends a real request, and has it answered with the real response. */
async function play(tape, { provider, request, response }) {
  const bytesOf = ({ body, base64 }) => (base64 ? Buffer.from(base64, "base64") : body || undefined);
  const http = { headers: { "content-type": response.type }, body: bytesOf(response) };
  tape.rule({ reply: { http }, times: 1 });
  const headers = { "content-type": request.type, authorization: "Bearer test" };
  const sent = await fetch(`${tape.url}/${provider}${request.path}`, {
    method: request.method,
    headers,
    body: bytesOf(request),
  });
  await sent.arrayBuffer();
  return tape.requests.at(-1);
}

if (hasCorpus) {
  browserTest(
    "real traffic of every protocol is shown as a conversation, and can be copied as a test",
    async () => {
      const tape = await tapeFor();
      const page = await openInspector(tape);
      const kinds = new Set();
      const unread = [];
      // Some recorders dropped the content type.
      for (const exchange of wideExchanges().filter(
        ({ response }, index) => response.type && index % 4 === 0,
      )) {
        const { id, format, provider, prompt } = await play(tape, exchange);
        if (!format) continue;
        const { request, response } = VIEW_SCHEMAS.RequestDetail.parse(await read(tape, `requests/${id}`));
        const [choice] = response.answer?.choices ?? [];
        if (request.messages.length === 0 || !(choice?.parts.length || choice?.finish))
          unread.push(`${provider} ${exchange.request.path} ${exchange.source.path}`);

        const kind = `${provider} ${format} ${exchange.response.type}`;
        if (kinds.has(kind) || !choice?.parts.length) continue;
        kinds.add(kind);
        new Function("tape", (await read(tape, `requests/${id}/test`)).typescript)(tape.scope());
        await textOf(detailOf(page)).toContain(`#${id}`);
        const shown = await panelOf(page).textContent();
        for (const text of [
          prompt,
          ...choice.parts.flatMap(({ type, text, name }) => name ?? (type === "text" ? text : [])),
        ])
          expect(shown, kind).toContain(text.slice(0, 200));
      }
      expect(unread).toEqual([]);
      const formats = new Set([...kinds].map((kind) => kind.split(" ")[1]));
      expect([...formats]).toEqual(
        expect.arrayContaining(["chat", "responses", "messages", "gemini", "converse"]),
      );
    },
  );
}
