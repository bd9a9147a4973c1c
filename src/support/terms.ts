/** A text's words, in lower case. Scripts that are written without spaces count a character as a word. */
export function termsOf(text: string): string[] {
  return text.toLowerCase().match(/[\u3040-\u9FFF]|(?:(?![\u3040-\u9FFF])[\p{L}\p{M}\p{N}])+/gu) ?? [];
}
