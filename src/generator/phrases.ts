// In every phrase, `§` stands for a subject of the prompt, or in an echo for a quote of it.

export const ECHOES = ["You asked: “§”", "You wrote: “§”", "Your request was: “§”"];

export const OPENINGS = [
  "Here is a short overview of **§**.",
  "Let’s start with **§**.",
  "There are a few things to know about **§**.",
  "The key point here is **§**.",
  "Let’s take a closer look at **§**.",
  "Happy to help with **§** 🙂.",
];

export const STATEMENTS = [
  "In practice, the details of § matter.",
  "Most accounts of § agree on the basics.",
  "A naïve view of § misses the point.",
  "It helps to treat § one step at a time.",
  "With §, small changes can add up quickly.",
  "The usual advice on § is to start simple.",
  "Much of § comes down to trade-offs.",
  "Opinions on § differ — often for good reason.",
  "A worked example makes § easier to follow.",
  "What matters most for § is consistency.",
  "The role of § is easy to underestimate.",
  "Experience with § tends to bear this out.",
];

export const POINTS = [
  "\n- **Background:** see the place of §",
  "\n- **Scope:** keep § small at first",
  "\n- **Evidence:** check § against a source",
  "\n- **Method:** plan → try → review",
  "\n- **Cost:** allow ±10% for the unknown",
  "\n- **Next:** note open points on `§`",
];

export const CLOSINGS = [
  "That’s the gist — ask if you’d like more.",
  "In short: start small, then refine ✨",
  "Voilà — that covers the essentials.",
  "I can go deeper on § if that’s useful.",
];

export const FIRST_THOUGHTS = [
  "The user is asking about §.",
  "This is a question about §.",
  "Let me think about § first.",
];

export const THOUGHTS = [
  "I should work out what matters for §.",
  "A short, direct answer would be best.",
  "I need to check what is known about §.",
  "It is worth keeping the steps in order.",
  "Nothing about § seems ambiguous.",
];

export const SINGLE_WORDS = ["Yes", "Certainly", "Probably", "Indeed", "Likely", "Agreed", "Sure", "Perhaps"];

export const HEARD = [
  "Hello, I have a question about my account.",
  "Could you tell me a little more about that?",
  "We talked about the plan for next week.",
  "I think the first option is the better one.",
  "Let me know when you have a moment to talk.",
  "That sounds good, and thank you for your time.",
];
