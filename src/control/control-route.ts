import type { Request, Response } from "express";
import type * as z from "zod";
import type { Inspection } from "../inspection/inspection.js";
import type { Scope } from "../scopes/scope.js";
import type { ControlledServer } from "./context.js";

export interface ControlCall<Query = unknown, Body = unknown> extends ControlledServer {
  readonly inspection: Inspection;
  readonly scopeName: string;
  /** Reading it opens the scope, if it is new. */
  readonly scope: Scope;
  /** Where the caller reaches the server, also through a port mapping or an app that has mounted it. */
  readonly serverUrl: string;
  readonly scopeUrl: string;
  /** The values of the path's `{names}`. */
  readonly params: Request["params"];
  readonly query: Query;
  readonly body: Body;
  readonly response: Response;
}

/** One operation of the control API. The server and the OpenAPI document are both made from these. */
export interface ControlRoute<Query = unknown, Body = unknown> {
  /** A method and a path, as in `DELETE /rules/{id}`. */
  readonly at: `${"GET" | "POST" | "PATCH" | "DELETE"} /${string}`;
  readonly summary: string;
  query?(): z.ZodType<Query> & Pick<z.ZodObject, "shape">;
  body?(): z.ZodType<Body>;
  /** What an error calls the body. */
  readonly subject?: string;
  /** Set where the handler checks the body itself, to name a fault in it better. */
  readonly checksBody?: boolean;
  /** Its JSON, or the media type of a text. With neither it answers 204. */
  readonly result?: (() => z.ZodType) | "text/plain";
  readonly creates?: boolean;
  /** Gives the result. `undefined` is sent as 204. */
  handle(call: ControlCall<Query, Body>): unknown;
}

export function route<Query, Body>(declared: ControlRoute<Query, Body>): ControlRoute {
  return declared;
}

export function methodAndPath({
  at,
}: Pick<ControlRoute, "at">): ["get" | "post" | "patch" | "delete", string] {
  const [method = "", path = ""] = at.split(" ");
  return [method.toLowerCase() as "get", path];
}
