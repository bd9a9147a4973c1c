const MB = 1024 * 1024;

/** The stated limits. docs/reference.md lists them for users. */
export const LIMITS = {
  requestBytes: 64 * MB,
  jsonDepth: 200,
  jsonValues: 1_000_000,
  formParts: 10_000,
  eventBytes: 16 * MB,
  captureBytes: 64 * MB,
  audioBytes: 1024 * MB,
  cassetteBytes: 256 * MB,
  cassetteValues: 20_000_000,
  takeFrames: 5_000_000,
  scopes: 20_000,
  rulesPerScope: 10_000,
  logEntriesPerScope: 1000,
  logBytes: 32 * MB,
  storedResponseBytes: 32 * MB,
  storedBytes: 256 * MB,
} as const;

export function megabytes(bytes: number): string {
  return `${Number((bytes / MB).toPrecision(3))} MB`;
}
