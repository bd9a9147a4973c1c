import * as z from "zod";
import { isObject } from "../support/json.js";
import { lazy } from "../support/lazy.js";

/** Bytes as a user gives them: as they are in code, and as base64 in data. */
export type WrittenBytes = Uint8Array | { readonly $base64: string } | { readonly $file: string };

export const BYTES_ADVICE =
  'must be bytes: a Buffer, { "$base64": "…" }, or in a config file { "$file": "path" }';

export function isWrittenBytes(value: unknown): value is WrittenBytes {
  // Jest's sandbox has a Uint8Array of its own, so `instanceof` will not do.
  return ArrayBuffer.isView(value) || (isObject(value) && ("$base64" in value || "$file" in value));
}

export const bytesSchema = lazy(() =>
  z.union(
    [
      z.custom<Uint8Array>(ArrayBuffer.isView).meta({ title: "Uint8Array" }),
      z.strictObject({
        $base64: z
          .string()
          .refine((text) => !/[^\w+/=\s-]/.test(text), "is not base64")
          .describe("The bytes, in base64."),
      }),
      // Loading a config file has put the bytes in its place.
      z
        .strictObject({
          $file: z.string().describe("A file's path, from the config file's folder. Only in a config file."),
        })
        .refine(() => false, "a file can be named only in a config file; give its bytes"),
    ],
    { error: BYTES_ADVICE },
  ),
);

export function bufferOf(bytes: WrittenBytes): Buffer {
  if ("$base64" in bytes) return Buffer.from(bytes.$base64, "base64");
  if ("$file" in bytes) throw new TypeError(BYTES_ADVICE);
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}
