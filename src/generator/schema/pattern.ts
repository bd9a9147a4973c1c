import type * as Regexpp from "@eslint-community/regexpp";
import type { AST } from "@eslint-community/regexpp";
import { loadLibrary } from "../../support/libraries.js";
import type { Random } from "../../support/random.js";
import type { SchemaBudget } from "./budget.js";

const PLAIN = [..."abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"];
const OTHER = [..." !\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~\t\néÉαΩжЖאبकกあア中한€🙂\u0301"];

type CharacterNode = AST.CharacterClass | AST.CharacterSet | AST.ExpressionCharacterClass;

/** Writes strings after a regular expression. Lookarounds are not solved, so the caller tests each one. */
export class PatternWriter {
  private readonly tree: AST.Pattern;
  private readonly alphabets = new Map<CharacterNode, readonly string[][]>();
  private readonly groups = new Map<AST.Node, string>();
  private spare = 0;
  private isPlain = true;

  constructor(
    private readonly regExp: RegExp,
    private readonly random: Random,
    private readonly budget: SchemaBudget,
  ) {
    const { source, unicode } = regExp;
    budget.spend(source.length);
    const { RegExpParser } = loadLibrary("@eslint-community/regexpp") as typeof Regexpp;
    this.tree = new RegExpParser().parsePattern(source, 0, source.length, { unicode });
  }

  /**
   * Repeats stay at their minimum, but for `spare` characters that are shared out among them.
   * `isPlain` keeps to letters and digits wherever the pattern allows them.
   */
  write(spare: number, isPlain: boolean): string {
    this.spare = spare;
    this.isPlain = isPlain;
    this.groups.clear();
    return this.choose(this.tree.alternatives);
  }

  /** Aims at a length: what the first draft misses by corrects the second. */
  writeAbout(length: number, isPlain: boolean): string {
    const excess = [...this.write(length, isPlain)].length - length;
    return this.write(length - Math.max(excess, 0), isPlain);
  }

  private choose(alternatives: readonly AST.Alternative[]): string {
    let text = "";
    for (const element of this.random.pick(alternatives).elements) text += this.element(element);
    return text;
  }

  private element(node: AST.Element): string {
    this.budget.spend();
    switch (node.type) {
      case "Assertion":
        return "";
      case "Character":
        return String.fromCodePoint(node.value);
      case "Group":
      case "CapturingGroup": {
        const text = this.choose(node.alternatives);
        this.groups.set(node, text);
        return text;
      }
      case "Backreference":
        return [node.resolved].flat().reduce((text, group) => text + this.recall(group), "");
      case "Quantifier":
        return this.repeat(node);
      default:
        return this.character(node);
    }
  }

  private recall(group: AST.CapturingGroup): string {
    const text = this.groups.get(group) ?? "";
    this.budget.spend(text.length);
    return text;
  }

  private repeat({ min, max, element }: AST.Quantifier): string {
    let text = "";
    let count = 0;
    for (; count < min; count++) text += this.element(element);
    const keep = this.random.next() < 0.5 ? 0 : this.random.integer(0, Math.max(this.spare, 0));
    for (; count < max && this.spare > keep; count++) {
      const before = this.spare--;
      const more = this.element(element);
      this.spare = before - Math.max(more.length, 1);
      text += more;
    }
    return text;
  }

  private character(node: CharacterNode): string {
    let alphabets = this.alphabets.get(node);
    if (!alphabets) {
      this.budget.spend(PLAIN.length);
      const member = new RegExp(`^${node.raw}$`, this.regExp.flags);
      const plain = PLAIN.filter((character) => member.test(character));
      const other = [...OTHER, ...namedIn(node)].filter((character) => member.test(character));
      alphabets = [plain, other].filter(({ length }) => length > 0);
      this.alphabets.set(node, alphabets);
    }
    const alphabet = this.isPlain || this.random.next() < 0.7 ? alphabets[0] : alphabets.at(-1);
    return alphabet ? this.random.pick(alphabet) : "";
  }
}

/** The characters that a class spells out, which may be of any script. */
function namedIn(node: CharacterNode): string[] {
  if (node.type !== "CharacterClass") return [];
  return node.elements
    .flatMap((element) => {
      if (element.type === "CharacterClassRange") return [element.min.value, element.max.value];
      return element.type === "Character" ? [element.value] : [];
    })
    .map((code) => String.fromCodePoint(code));
}
