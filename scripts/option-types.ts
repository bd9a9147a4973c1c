import { pathToFileURL } from "node:url";
import ts from "typescript";
import * as z from "zod";
import { createAuxiliaryTypeStore, printNode, zodToTs } from "zod-to-ts";

/** `z.infer<ReturnType<typeof paceSchema>>`, and its like. An interface can extend only a type that has a name. */
const DERIVED_TYPE = /(?<!extends )z\.(?:infer|input|output)<(?:ReturnType<typeof (\w+)>|typeof (\w+))>/g;

/** How zod-to-ts writes a strict object. TypeScript applies it to the named fields too, so no value would fit. */
const NO_OTHER_FIELDS = /^ *\[x: string\]: never;\n/gm;

/** A check by `instanceof` knows its class, and any other custom check gives the name as its title. */
function classOf(schema: z.core.$ZodType): ts.TypeNode | undefined {
  if (schema._zod.def.type !== "custom") return undefined;
  const { Class } = schema._zod.bag as { Class?: { name: string } };
  const name = Class?.name ?? z.globalRegistry.get(schema)?.title;
  return name ? ts.factory.createTypeReferenceNode(name) : undefined;
}

/**
 * A module's declarations, with each type that derives from an exported schema written out. Its fields then show
 * their descriptions in an editor, and users need none of zod's types.
 */
export async function withOptionTypes(declarations: string, source: string): Promise<string> {
  if (declarations.search(DERIVED_TYPE) === -1) return declarations;
  const exported: Record<string, z.ZodType | (() => z.ZodType)> = await import(pathToFileURL(source).href);
  const auxiliaryTypeStore = createAuxiliaryTypeStore();
  const written = declarations.replace(DERIVED_TYPE, (derived, made?: string, given?: string) => {
    const found = exported[made ?? given ?? ""];
    if (!found) return derived;
    const schema = found instanceof z.ZodType ? found : found();
    const options = { auxiliaryTypeStore, io: "input", overrideFunction: classOf } as const;
    return printNode(zodToTs(schema, options).node);
  });
  const auxiliary = Array.from(auxiliaryTypeStore.definitions.values(), ({ node }) => printNode(node));
  return [written, ...auxiliary].join("\n").replace(NO_OTHER_FIELDS, "");
}
