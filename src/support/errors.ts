/** A fault in what the user gave us. The command prints it as one line, with no stack. */
export class TapeError extends Error {
  override readonly name = "TapeError";
  /** The path of the field at fault, where there is one. */
  readonly field: string | undefined;

  constructor(message: string, options?: ErrorOptions & { readonly field?: string }) {
    super(message, options);
    this.field = options?.field;
  }
}

export interface RefusalDetails {
  /** The path of the offending field: `messages[0].role`. */
  readonly param?: string | undefined;
  /** Left out, these two take the provider's usual values for the status. */
  readonly code?: string | undefined;
  readonly type?: string | undefined;
  readonly headers?: Record<string, string | string[]> | undefined;
  /** On a 429: which limit was reached. */
  readonly exceeded?: "requests" | "tokens" | undefined;
}

/** A request turned down. The client gets it as an HTTP error in its provider's shape. */
export class Refusal extends Error {
  override readonly name = "Refusal";

  constructor(
    readonly status: number,
    message: string,
    readonly details: RefusalDetails = {},
  ) {
    super(message);
  }
}

/** An error as the client is to be told of it. One of ours would only come again, so it is not to be retried. */
export function refusalOf(error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  return new Refusal(500, `tokentape failed: ${messageOf(error)}`, {
    headers: { "x-should-retry": "false" },
  });
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}
