import { isDeepStrictEqual } from "node:util";
import { splitConversation } from "../../conversation/conversation.js";
import type { StoredRequest } from "../../core/request.js";
import { messageOf, TapeError } from "../../support/errors.js";
import { isObject, type JsonObject } from "../../support/json.js";
import { lazy } from "../../support/lazy.js";
import { LIMITS } from "../../support/limits.js";
import { isSameValue } from "../request-hash.js";
import type { StoredTurn, Turn } from "../turn.js";
import type { CassetteFile, PackedSetup, PackedTake, PackedTurn } from "./file-schema.js";
import { faultInTake, saidIn } from "./packed-take.js";
import { packTexts, unpackTexts } from "./texts.js";

/** A file holds the setup once, and each turn as what it adds to an earlier one. */

/** What a later turn builds on. */
interface Base {
  readonly setup: PackedSetup;
  readonly messages: readonly unknown[];
  readonly take?: PackedTake | undefined;
}

/** Conversations that open alike share a file, so it may hold many turns that have little in common. */
const TURNS_SEARCHED = 50;
const LONG_DESCRIPTION = 400;
const BODY_FIELD = "body.";
const present = <Fields extends object>(fields: Fields): Fields =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as Fields;

function baseOf({ stored: { request, recordedIn, lenient, takes }, operation }: Turn): Base {
  const { provider, method, path, body, ...rest } = request;
  const layout = operation.codec?.conversation;
  const conversation = splitConversation(body, layout);
  const head = { provider, method, path, ...rest, recordedIn, lenient };
  if (!conversation || !layout) return { setup: present({ ...head, body }), messages: [], take: takes[0] };
  // The list goes last, so that adding a field changes no other line, not even by a comma.
  const { [layout.messages]: instructions, ...settings } = conversation.setup;
  const setup = {
    ...head,
    messagesIn: layout.messages,
    body: { ...settings, [layout.messages]: instructions },
  };
  return { setup: present(setup), messages: conversation.messages, take: takes[0] };
}

const sharedPlaces = (own: Base, other: Base): number[] =>
  other.messages.flatMap((message, index) => (isSameValue(message, own.messages[index]) ? index : []));

/** The index of the earlier turn that has most of a turn's messages, and the places of those. */
function closestTo(own: Base, earlier: readonly Base[]): { index: number; places: number[] } {
  let best = { index: earlier.length - 1, places: [] as number[], score: -1 };
  for (let index = earlier.length - 1; index >= Math.max(0, earlier.length - TURNS_SEARCHED); index--) {
    const other = earlier[index] as Base;
    if (Math.min(other.messages.length, own.messages.length) < best.places.length) continue;
    const places = sharedPlaces(own, other);
    // Of two agents that were asked the same, each builds on its own turn. A branch builds on where it leaves the others.
    const isSameSetup = isDeepStrictEqual(other.setup, own.setup);
    const isWhole = places.length === other.messages.length;
    const score = places.length * 4 + Number(isSameSetup) * 2 + Number(isWhole);
    if (score > best.score) best = { index, places, score };
    if (isWhole && isSameSetup && places.length > 0) break;
  }
  return best;
}

const changedFields = (own: JsonObject, other: JsonObject): JsonObject =>
  Object.fromEntries(Object.entries(own).filter(([name, value]) => !isSameValue(value, other[name])));
const lackedFields = (own: JsonObject, other: JsonObject): string[] =>
  Object.keys(other).filter((name) => !Object.hasOwn(own, name));

/** A tool is one line, unless it has a long text. `tools` names the fields that hold them. */
function packSetup(setup: Partial<PackedSetup>, tools: readonly string[] = []): PackedSetup {
  const body = packTexts(setup.body);
  if (isObject(setup.body) && isObject(body))
    for (const name of tools)
      if (Object.hasOwn(body, name)) body[name] = packTexts(setup.body[name], undefined, LONG_DESCRIPTION);
  return present({ ...setup, text: packTexts(setup.text), body }) as PackedSetup;
}

const toolFieldsOf = (turn: Turn | undefined): readonly string[] | undefined =>
  turn?.operation.codec?.conversation.tools;

function setupChange(
  own: PackedSetup,
  other: PackedSetup,
  tools?: readonly string[],
): Pick<PackedTurn, "setup" | "without"> {
  const setup = changedFields(own, other);
  const without = lackedFields(own, other);
  if (setup.body && isObject(own.body) && isObject(other.body)) {
    setup.body = changedFields(own.body, other.body);
    without.push(...lackedFields(own.body, other.body).map((name) => BODY_FIELD + name));
  }
  return {
    setup: Object.keys(setup).length > 0 ? packSetup(setup, tools) : undefined,
    without: without.length > 0 ? without : undefined,
  };
}

export function packTurns(turns: readonly Turn[]): Pick<CassetteFile, "setup" | "turns"> {
  const bases = turns.map(baseOf);
  const { setup } = bases[0] as Base;
  const packed = turns.map(({ stored: { note, takes } }, position): PackedTurn => {
    const own = bases[position] as Base;
    const { index, places } = closestTo(own, bases.slice(0, position));
    const base = bases[index] ?? { setup, messages: [] };
    const said = base.take && saidIn(base.take);
    const keeps = (places.at(-1) ?? -1) + 1;
    const shared = new Set(places.length < keeps ? places : []);
    const changes = (shared.size > 0 ? own.messages.slice(0, keeps) : []).flatMap((message, place) =>
      shared.has(place) ? [] : [[place, packTexts(message, said)]],
    );
    return present({
      note,
      follows: index === position - 1 ? undefined : index + 1,
      ...setupChange(own.setup, base.setup, toolFieldsOf(turns[position])),
      keeps: keeps < base.messages.length ? keeps : undefined,
      changes: changes.length > 0 ? Object.fromEntries(changes) : undefined,
      messages:
        keeps < own.messages.length ? (packTexts(own.messages.slice(keeps), said) as unknown[]) : undefined,
      takes: [...takes],
    });
  });
  return { setup: packSetup(setup, toolFieldsOf(turns[0])), turns: packed };
}

function unpackSetup<Setup extends Partial<PackedSetup>>(setup: Setup): Setup {
  if (setup.body !== undefined) setup.body = unpackTexts(setup.body);
  if (setup.text !== undefined) setup.text = unpackTexts(setup.text);
  if (typeof (setup.text ?? "") !== "string") throw new TapeError("text must be a text, or its $lines");
  return setup;
}

function changedSetup(earlier: PackedSetup, { setup: change, without }: PackedTurn): PackedSetup {
  if (!change && !without) return earlier;
  const own = unpackSetup(change ?? {});
  const setup: JsonObject = { ...earlier, ...own };
  if (isObject(earlier.body) && isObject(setup.body)) setup.body = { ...earlier.body, ...setup.body };
  for (const name of without ?? []) {
    if (name.startsWith(BODY_FIELD) && isObject(setup.body)) delete setup.body[name.slice(BODY_FIELD.length)];
    else if (!["provider", "method", "path"].includes(name)) delete setup[name];
  }
  return setup as PackedSetup;
}

function builtOn(base: Base, turn: PackedTurn): Base {
  const { keeps = base.messages.length, changes, takes } = turn;
  if (keeps > base.messages.length) throw new TapeError("keeps: the turn that it follows has fewer messages");
  const said = lazy(() => (base.take ? saidIn(base.take) : new Map()));
  const messages = base.messages.slice(0, keeps).concat(unpackTexts(turn.messages ?? [], said) as unknown[]);
  for (const place in changes) {
    if (Number(place) >= keeps)
      throw new TapeError(`changes: the turn that it follows has no message ${place}`);
    messages[Number(place)] = unpackTexts(changes[place], said);
  }
  for (const [index, take] of takes.entries()) {
    const fault = faultInTake(take);
    if (fault) throw new TapeError(`takes[${index}].${fault}`);
  }
  return { setup: changedSetup(base.setup, turn), messages, take: takes[0] };
}

function storedTurn({ setup, messages }: Base, { note, takes }: PackedTurn): StoredTurn {
  const { recordedIn, lenient, messagesIn, ...request } = setup;
  if (messagesIn !== undefined || messages.length > 0) {
    const instructions = isObject(request.body) && request.body[messagesIn ?? ""];
    if (!Array.isArray(instructions))
      throw new TapeError("messages: setup.messagesIn must name a list in the body");
    request.body = { ...(request.body as JsonObject), [messagesIn as string]: instructions.concat(messages) };
  }
  return { request: request as StoredRequest, recordedIn, lenient, note, takes };
}

/** Each turn with its whole request. They share the objects of their messages. The file's data is used up. */
export function unpackTurns(file: CassetteFile): StoredTurn[] {
  let field = "setup";
  let listed = 0;
  try {
    const bases: Base[] = [{ setup: unpackSetup(file.setup), messages: [] }];
    return file.turns.map((turn, index) => {
      field = `turns[${index}]`;
      const base = bases[turn.follows ?? index];
      if (!base) throw new TapeError("follows: must be the number of an earlier turn");
      const own = builtOn(base, turn);
      listed += own.messages.length;
      if (listed > LIMITS.cassetteValues) throw new TapeError("its turns hold too many messages");
      bases.push(own);
      return storedTurn(own, turn);
    });
  } catch (error) {
    throw new TapeError(`${field}: ${messageOf(error)}`, { cause: error });
  }
}
