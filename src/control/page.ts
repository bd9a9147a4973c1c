import { createRequire } from "node:module";
import { dirname } from "node:path";
import { type NextFunction, type Response, Router } from "express";

/** Nothing comes from elsewhere, no text can become markup, and no other site can frame the controls. */
const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self' data:",
  "media-src data:",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
].join("; ");

// With a Referer from beyond localhost, the guard would turn the page away before it could ask for the token.
const HEADERS = {
  "content-security-policy": POLICY,
  "referrer-policy": "no-referrer",
  // A cited host is not even looked up until its link is clicked.
  "x-dns-prefetch-control": "off",
};

function sendPageFile(name: string, response: Response, next: NextFunction): void {
  // package.json maps this name, so it resolves alike from the source and from either bundle.
  const root = dirname(createRequire(import.meta.url).resolve("#inspector"));
  response.sendFile(name, { root, headers: HEADERS, cacheControl: false }, (error) => {
    if (error && !response.headersSent) next();
  });
}

export function pageRoutes(): Router {
  return Router()
    .get("/", (_request, response, next) => sendPageFile("index.html", response, next))
    .get(/^\/assets\/\w[\w.-]*$/, ({ path }, response, next) => sendPageFile(path, response, next));
}
