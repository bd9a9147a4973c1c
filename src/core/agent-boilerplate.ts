// What known agents send under the user's role, though no user wrote it.

/** Claude Code, Codex and Gemini CLI wrap theirs in these. */
const TAGS = ["system-reminder", "environment_context", "user_instructions", "session_context"];

/** A message that starts with one of these is boilerplate to its end. */
const OPENINGS = [
  // Codex
  "# AGENTS.md instructions",
  // Qwen Code, and older releases of Gemini CLI
  "This is the Qwen Code. We are setting up the context",
  "This is the Gemini CLI. We are setting up the context",
  // aider
  "Here are summaries of some files present in my git repository.",
  "Here are some READ ONLY files, provided for your reference.",
  "I have *added these files to the chat*",
  "I am not sharing any files that you can edit yet.",
  "Don't try and edit any existing code without asking me to add the files to the chat!",
  "I am working with you on code in a git repository.",
];

/** aider's made-up examples end with this message. */
export const END_OF_EXAMPLES = "I switched to a new code base. Please don't consider the above files";

/** aider repeats its rules after the user's words, for some models. */
const TRAILERS = ["\n\n# *SEARCH/REPLACE block* Rules:", "\n\nTo suggest changes to a file you MUST return"];

function withoutTag(text: string, tag: string): string {
  const [first = "", ...rest] = text.split(`<${tag}>`);
  if (rest.length === 0) return text;
  const after = (piece: string): string => {
    const end = piece.indexOf(`</${tag}>`);
    return end === -1 ? `<${tag}>${piece}` : piece.slice(end + `</${tag}>`.length);
  };
  return (first + rest.map(after).join("")).trim();
}

/** What a user wrote of a message. It is empty if an agent wrote it all. */
export function ownWords(text: string): string {
  if (OPENINGS.some((opening) => text.startsWith(opening))) return "";
  const words = TAGS.reduce(withoutTag, text);
  return TRAILERS.reduce((kept, trailer) => kept.split(trailer, 1)[0] as string, words);
}
