import { join } from "node:path";
import OpenAI from "openai";
import { tapeTest } from "tokentape/vitest";
import { describe, expect } from "vitest";
import { help } from "./desk.js";

const test = tapeTest({ cassettes: join(import.meta.dirname, "cassettes") });

const ask = (tape, question) =>
  help(new OpenAI({ baseURL: tape.baseURL("openai"), apiKey: "test" }), question);

describe("order", () => {
  for (const number of [101, 102, 103, 104, 105, 106, 107]) {
    test(`${number}`, async ({ tape }) => {
      const { answer, get_order } = await ask(tape, `Where is my order ${number}?`);
      expect(answer).toContain(`${number} is ${get_order.state}`);
    });
  }
});

describe("policy", () => {
  const TOPICS = {
    returns: "30 days",
    "free returns": "30 days",
    delivery: "3 to 5",
    "working days": "3 to 5",
    warranty: "2 years",
    repairs: "2 years",
  };
  for (const [topic, fact] of Object.entries(TOPICS)) {
    test(topic, async ({ tape }) => {
      expect((await ask(tape, `What is your policy on ${topic}?`)).answer).toContain(fact);
    });
  }
});

describe("complaint", () => {
  for (const item of ["tent", "stove", "lamp", "kayak", "rope", "compass", "flask"]) {
    test(item, async ({ tape }) => {
      const { answer, consult } = await ask(tape, `My ${item} came broken.`);
      expect(consult.billing).toContain(`refund the ${item}`);
      expect(consult.shipping).toContain(`collect the ${item}`);
      expect(answer).toMatch(/sorry/i);
    });
  }
});
