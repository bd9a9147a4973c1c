import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { folderName } from "../cassettes/names.js";
import { providerNames, type Services } from "../exchange/services.js";
import { scopePath } from "../ingress/route.js";
import { basePathOf, formatsOf } from "../providers/index.js";
import { unplayedTakes } from "../scopes/exhaustive.js";
import type { Scope } from "../scopes/scope.js";
import { scopeSettingsSchema } from "../scopes/settings.js";
import { settle, verdictOf } from "../scopes/verdict.js";
import { summarise } from "../summary/summary.js";
import { Refusal } from "../support/errors.js";
import { lazy } from "../support/lazy.js";
import { validate } from "../support/validate.js";
import { shown } from "./context.js";
import { type ControlCall, route } from "./control-route.js";
import { notesSchema } from "./request-record.js";
import { hostRulesSchema, type ScopeDescription, scopeDescriptionSchema } from "./scope-description.js";

export const newScopeSchema = lazy(() =>
  scopeSettingsSchema().extend({
    name: z
      .string()
      .optional()
      .describe("Its name in URLs, and by default its folder. Left out, one is made up."),
    test: z
      .array(z.string())
      .min(1)
      .optional()
      .describe("A test's file and title, as steps of a path. Its cassette folder is named after them."),
    formerly: z
      .array(z.string())
      .min(1)
      .optional()
      .describe("Other steps for that test. They name the folder if only that one holds cassettes."),
  }),
);

type NewScope = z.output<ReturnType<typeof newScopeSchema>>;

const handoverSchema = lazy(() =>
  z.strictObject({
    release: z
      .array(z.string())
      .optional()
      .describe("Scopes beside this one to free, with no verdict and nothing written. Default: none."),
    next: z
      .array(z.unknown())
      .optional()
      .describe("Scopes to open beside this one, as for POST /scopes. Default: none."),
  }),
);

const handedOverSchema = lazy(() =>
  z.object({
    problems: z.array(z.string()).describe("Those of the verdict, less the unplayed takes."),
    unplayed: z
      .array(z.string())
      .describe("What `exhaustive` will hold against the test, unless it goes on."),
    next: z
      .array(z.string().nullable())
      .describe("The name of each scope that was opened. A bad one has null."),
  }),
);

export const verdictSchema = lazy(() =>
  z.object({ ok: z.boolean(), problems: z.array(z.string()), ...notesSchema().shape }),
);

const closeQuerySchema = lazy(() =>
  z.object({
    passed: z
      .stringbool()
      .optional()
      .describe(
        "Whether the scope's test passed. Only then are its cassettes updated, or cleared of old takes.",
      ),
    summary: z
      .stringbool()
      .optional()
      .describe("Whether the caller puts the verdict into its run's summary, so that the server need not."),
  }),
);

function testFolder(test: string[], formerly: string[] | undefined, root: string | undefined): string {
  const folderOf = (steps: string[]): string => steps.map(folderName).join("/");
  if (!formerly || !root) return folderOf(test);
  // Subfolders do not count: a module's folder may have the name of one of its tests.
  const holdsCassettes = (steps: string[]): boolean => {
    const path = join(root, folderOf(steps));
    const isFolder = existsSync(path) && statSync(path).isDirectory();
    return isFolder && readdirSync(path).some((name) => name.endsWith(".json"));
  };
  return folderOf(holdsCassettes(formerly) && !holdsCassettes(test) ? formerly : test);
}

function openScope(parent: Scope, given: NewScope, { scopes, cassettes }: Services): Scope {
  const { name, test, formerly, ...settings } = given;
  const folder = test && { folder: testFolder(test, formerly, cassettes?.store.root) };
  const scope = scopes.lend(parent, { ...folder, ...settings }, name);
  // Tests of several modules may share the folder that they had formerly.
  if (test && scope.settings.folder === testFolder(test, undefined, undefined)) scope.claimFolder();
  return scope;
}

export function describeScope(
  scope: Scope,
  { services, environmentOf, fixedHosts, serverUrl }: ControlCall,
): ScopeDescription {
  const url = serverUrl + scopePath(scope.name);
  const baseURLs = providerNames(services).map((name) => {
    const profile = scope.profile(name);
    const byFormat = formatsOf(profile).map((format) => [format, url + basePathOf(profile, format)]);
    return [name, { default: url + basePathOf(profile), ...Object.fromEntries(byFormat) }];
  });
  return {
    name: scope.name,
    url,
    baseURLs: Object.fromEntries(baseURLs),
    hostRules: fixedHosts.rulesFor(scope),
    exhaustive: scope.settings.exhaustive,
    env: environmentOf(scope, serverUrl),
  };
}

function showSettings({ scope, services }: ControlCall): unknown {
  const limits = providerNames(services).flatMap((name) => {
    const { rateLimit } = scope.profile(name);
    return rateLimit ? [[name, { rateLimit }]] : [];
  });
  return shown({ ...scope.settings, providers: Object.fromEntries(limits) }, services);
}

/** A scope's life: opening, settings, verdict and closing. */
export const SCOPE_ROUTES = [
  route({
    at: "POST /scopes",
    summary: "Open a scope below this one.",
    body: newScopeSchema,
    subject: "scope",
    result: scopeDescriptionSchema,
    creates: true,
    handle: (call) => describeScope(openScope(call.scope, call.body, call.services), call),
  }),
  route({
    at: "GET /scope",
    summary: "How to point code at this scope.",
    result: scopeDescriptionSchema,
    handle: (call) => describeScope(call.scope, call),
  }),
  route({
    at: "GET /proxy",
    summary:
      "The hosts that are answered or refused, and under `proxy` the URL, certificate and variables of the proxy, if it is on.",
    result: () => hostRulesSchema().loose(),
    handle: ({ scope, fixedHosts, proxyOf, serverUrl }) => ({
      ...fixedHosts.rulesFor(scope),
      proxy: proxyOf(scope, serverUrl) ?? null,
    }),
  }),
  route({
    at: "GET /settings",
    summary: "This scope's settings.",
    result: scopeSettingsSchema,
    handle: showSettings,
  }),
  route({
    at: "PATCH /settings",
    summary: "Change some of this scope's settings.",
    body: scopeSettingsSchema,
    subject: "settings",
    result: scopeSettingsSchema,
    handle(call) {
      call.scope.configure(call.body);
      return showSettings(call);
    },
  }),
  route({
    at: "DELETE /settings/{name}",
    summary: "Undo this scope's own value of one setting, so that it follows the scope above, or the server.",
    result: scopeSettingsSchema,
    handle(call) {
      call.scope.unset(validate(scopeSettingsSchema().keyof(), call.params.name, "the setting's name"));
      return showSettings(call);
    },
  }),
  route({
    at: "GET /verdict",
    summary: "Whether a test that used this scope should pass.",
    result: verdictSchema,
    async handle({ scope, services }) {
      await settle(scope);
      return verdictOf(scope, (text) => services.redactor.text(text));
    },
  }),
  route({
    at: "POST /handover",
    summary: "For a test runner, in one call: judge this scope, free earlier ones, and open the next ones.",
    body: handoverSchema,
    result: handedOverSchema,
    async handle({ scope, services, body }) {
      const { parent } = scope;
      if (!parent) throw new Refusal(400, "Only a scope below /s/ can hand over.");
      const redact = (text: string): string => services.redactor.text(text);
      const released = [...parent.children].filter(({ name }) => body.release?.includes(name));
      await Promise.all([settle(scope), ...released.map((one) => services.scopes.finish(one, false))]);
      const unplayed = unplayedTakes(scope).map(redact);
      const next = (body.next ?? []).map((given) => newScopeSchema().safeParse(given).data);
      return {
        problems: verdictOf(scope, redact).problems.filter((problem) => !unplayed.includes(problem)),
        unplayed,
        next: next.map((one) =>
          one && one.name === undefined ? openScope(parent, one, services).name : null,
        ),
      };
    },
  }),
  route({
    at: "POST /reset",
    summary: "Reset rules, settings, take positions, rate windows and the log.",
    async handle(call) {
      call.services.scopes.revive(call.scopeName);
      await call.scope.reset();
    },
  }),
  route({
    at: "DELETE /scope",
    summary: "End this scope's responses, free it, and give its verdict.",
    query: closeQuerySchema,
    result: verdictSchema,
    async handle({ scope, services, query }) {
      if (scope === services.scopes.root) throw new Refusal(400, "Only a scope below /s/ can be closed.");
      await services.sharedWindows?.clear(scope.name);
      await services.scopes.finish(scope, query.passed);
      const updates = query.summary ? services.notes.take(scope.misses).updates : [];
      return {
        ...verdictOf(scope, (text) => services.redactor.text(text)),
        ...(updates.length > 0 && { updates }),
      };
    },
  }),
  route({
    at: "POST /summary",
    summary:
      "The lines that end a test run, from the verdicts of its scopes: each cause once, and the ways on.",
    body: () => z.array(notesSchema()),
    subject: "verdicts",
    result: () => z.array(z.string()),
    handle: ({ body }) => summarise(body),
  }),
];
