const ID_FIELD = /"(?:\w{0,60}_)?(?:id|[a-z][A-Za-z]{0,60}Id)"\s*:\s*"([^"\\]{2,200})"/g;

/** The values of the fields called `id`, `…_id` or `…Id` in a JSON text. */
export function idsIn(json: string): string[] {
  return Array.from(json.matchAll(ID_FIELD), ([, id]) => id as string);
}
