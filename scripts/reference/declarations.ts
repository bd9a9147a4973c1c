import { readFileSync } from "node:fs";
import ts from "typescript";

/** A file of src/ as syntax only: the type checker would take seconds. */
export function parsed(path: string): ts.SourceFile {
  const text = readFileSync(new URL(`../../src/${path}`, import.meta.url), "utf8");
  return ts.createSourceFile(path, text, ts.ScriptTarget.Latest, true);
}

/** The nodes below `root` that pass a test, without those inside them. */
export function nodesIn<Found extends ts.Node>(
  root: ts.Node,
  isWanted: (node: ts.Node) => node is Found,
): Found[] {
  return root.getChildren().flatMap((node) => (isWanted(node) ? [node] : nodesIn(node, isWanted)));
}

/** The doc comment that an editor shows for a declaration, on one line. */
export function commentOf(node: ts.Node): string {
  const comment = ts.getJSDocCommentsAndTags(node).findLast(ts.isJSDoc)?.comment;
  return (ts.getTextOfJSDocComment(comment) ?? "").replace(/\s+/g, " ");
}
