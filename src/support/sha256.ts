/** In hex. node:crypto is slow to load, and most starts never need it. */
export function sha256(text: string | Buffer): string {
  return process.getBuiltinModule("node:crypto").hash("sha256", text);
}
