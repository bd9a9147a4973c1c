import type { Request } from "express";
import type { Services } from "../exchange/services.js";
import { readBody } from "../ingress/body.js";
import type { FixedHosts } from "../ingress/fixed-hosts.js";
import type { Scope } from "../scopes/scope.js";
import { Refusal } from "../support/errors.js";
import type { JsonObject } from "../support/json.js";
import { decodeText, parseJson } from "../support/json-text.js";
import { Pattern } from "../support/pattern.js";
import { describeSyntaxError } from "../support/syntax-error.js";
import type { ProxyDescription } from "./scope-description.js";

/** What the control API is given by the server that it controls. `url` is the server's, as the caller reaches it. */
export interface ControlledServer {
  readonly services: Services;
  readonly fixedHosts: FixedHosts;
  /** The variables that point an app at a scope. */
  environmentOf(scope: Scope, url: string): Record<string, string>;
  /** There is none unless the server is a proxy. */
  proxyOf(scope: Scope, url: string): ProxyDescription | undefined;
}

/** Read as provider requests are, with the same limits, whatever content type curl gave it. Empty is `{}`. */
export async function jsonBody(request: Request): Promise<unknown> {
  const body = await new Promise<Buffer | Refusal>((resolve) => readBody(request, resolve));
  if (body instanceof Refusal) throw body;
  const text = decodeText(body) || "{}";
  try {
    return parseJson(text).exact;
  } catch (error) {
    throw new Refusal(400, `The body is not valid JSON: ${describeSyntaxError(error, text)}.`);
  }
}

/** Rules and settings as JSON that is safe to send. */
export function shown(value: unknown, { redactor }: Services): unknown {
  function showCode(this: JsonObject, key: string, item: unknown): unknown {
    const given = this[key];
    if (given instanceof Uint8Array) return { $base64: `(${given.length} bytes)` };
    if (item instanceof RegExp || item instanceof Pattern) return String(item);
    if (typeof item === "bigint") return { $integer: String(item) };
    return typeof item === "function" ? "(a function)" : item;
  }
  return redactor.value(JSON.parse(JSON.stringify(value, showCode)));
}
