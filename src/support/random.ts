import { fingerprint } from "./fingerprint.js";

/** Until then, like seeds give like draws. */
const WARM_UP_ROUNDS = 12;

/** Seeded randomness (sfc32). The same seed always gives the same draws. */
export class Random {
  private a = 0;
  private b = 0;
  private c = 0x9e3779b9 | 0;
  private d = 1;

  /** `seed` is any JSON value. */
  constructor(seed: unknown) {
    const hash = fingerprint(seed);
    this.a = hash | 0;
    this.b = (hash / 2 ** 32) | 0;
    for (let round = 0; round < WARM_UP_ROUNDS; round++) this.next();
  }

  /** From 0 up to, but never, 1. */
  next(): number {
    const sum = (((this.a + this.b) | 0) + this.d) | 0;
    this.d = (this.d + 1) | 0;
    this.a = this.b ^ (this.b >>> 9);
    this.b = (this.c + (this.c << 3)) | 0;
    this.c = (((this.c << 21) | (this.c >>> 11)) + sum) | 0;
    return (sum >>> 0) / 2 ** 32;
  }

  /** Both ends included. */
  integer(min: number, max: number): number {
    return min + Math.floor(this.next() * (max - min + 1));
  }

  uuid(): string {
    return `${this.hex(8)}-${this.hex(4)}-4${this.hex(3)}-a${this.hex(3)}-${this.hex(12)}`;
  }

  hex(length: number): string {
    return Array.from({ length }, () => this.integer(0, 15).toString(16)).join("");
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.integer(0, items.length - 1)] as Item;
  }

  /** Letters and digits, as in providers' ids. */
  id(length = 24): string {
    const codes: number[] = [];
    for (let index = 0; index < length; index++) codes.push(ID_ALPHABET.charCodeAt(this.integer(0, 61)));
    return String.fromCharCode(...codes);
  }
}

const ID_ALPHABET = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
