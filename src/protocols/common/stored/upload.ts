import { Refusal } from "../../../support/errors.js";
import type { HandlerContext } from "../../protocol.js";
import { refuseMissing } from "../validation.js";

export interface Upload {
  readonly filename: string;
  readonly mimeType: string;
  readonly content: Buffer;
  /** The form's other fields. */
  readonly form: FormData;
}

/** The field `file` of a multipart request. */
export async function readUpload({ bytes, headers }: HandlerContext): Promise<Upload> {
  const body = new Response(bytes, { headers: { "content-type": headers["content-type"] ?? "" } });
  const form = await body.formData().catch(() => {
    throw new Refusal(400, "The body is not valid multipart/form-data.");
  });
  const file = form.get("file");
  if (file === null || typeof file === "string") refuseMissing("file");
  return { filename: file.name, mimeType: file.type, content: Buffer.from(await file.arrayBuffer()), form };
}
