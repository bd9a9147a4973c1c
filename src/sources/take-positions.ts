interface Position {
  next: number;
  /** Takes that were reserved and given back, lowest first. */
  readonly returned: number[];
}

/** Which take of each cassette comes next, in one scope. Takes play in order, and the last repeats. */
export class TakePositions {
  private readonly positions = new Map<string, Position>();

  /** It may lie past the last take. */
  next(file: string): number {
    const position = this.positions.get(file);
    return position?.returned[0] ?? position?.next ?? 0;
  }

  /** How many of its takes have been begun. */
  reached(file: string): number {
    return this.positions.get(file)?.next ?? 0;
  }

  /** How often each cassette has been played, less the takes that were given back. */
  plays(): [file: string, count: number][] {
    return Array.from(this.positions, ([file, { next, returned }]) => [file, next - returned.length]);
  }

  reserve(file: string, takeCount: number): { index: number; giveBack: () => void } {
    const position = this.positions.get(file) ?? { next: 0, returned: [] };
    this.positions.set(file, position);
    const turn = position.returned.shift() ?? position.next++;
    const giveBack = (): void => {
      position.returned.push(turn);
      position.returned.sort((one, other) => one - other);
    };
    return { index: Math.min(turn, takeCount - 1), giveBack };
  }

  /** For a cassette that takes another's place, with its takes. */
  carryOver(from: string, to: string): void {
    const position = this.positions.get(from);
    if (position) this.positions.set(to, position);
  }
}
