export const VECTOR_TYPES = ["float", "int8", "uint8", "binary", "ubinary"] as const;
export type VectorType = (typeof VECTOR_TYPES)[number];

/** A unit vector's numbers are small, so the largest is scaled to fill a byte. */
function toBytes(vector: Float32Array): number[] {
  const largest = vector.reduce((most, value) => Math.max(most, Math.abs(value)), 0) || 1;
  return Array.from(vector, (value) => Math.round((value / largest) * 127));
}

/** Each dimension's sign, eight to a byte. */
function toBits(vector: Float32Array): number[] {
  return Array.from({ length: Math.ceil(vector.length / 8) }, (_, byte) =>
    vector.subarray(byte * 8, byte * 8 + 8).reduce((bits, value) => bits * 2 + Number(value > 0), 0),
  );
}

export function vectorNumbers(vector: Float32Array, type: VectorType = "float"): number[] {
  if (type === "float") return Array.from(vector, (value) => Math.round(value * 1e9) / 1e9);
  if (type === "int8") return toBytes(vector);
  if (type === "uint8") return toBytes(vector).map((byte) => byte + 128);
  return type === "ubinary" ? toBits(vector) : toBits(vector).map((byte) => byte - 128);
}

export function vectorBase64(vector: Float32Array, type: VectorType = "float"): string {
  const bytes = type === "float" ? Buffer.from(vector.buffer) : Buffer.from(vectorNumbers(vector, type));
  return bytes.toString("base64");
}
