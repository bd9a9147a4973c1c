interface Position {
  next: number;
  /** Takes that were reserved and given back, lowest first. */
  readonly returned: number[];
}

/** Which take of each cassette comes next, in one scope. Takes play in order, and the last repeats. */
export class TakePositions {
  private readonly positions = new Map<string, Position>();

  reserve(file: string, takeCount: number): { index: number; giveBack?: () => void } {
    if (takeCount === 1) return { index: 0 };
    const position = this.positions.get(file) ?? { next: 0, returned: [] };
    this.positions.set(file, position);
    const last = takeCount - 1;
    const index = Math.min(position.returned.shift() ?? position.next++, last);
    const giveBack = (): void => {
      if (index === last) return;
      position.returned.push(index);
      position.returned.sort((one, other) => one - other);
    };
    return { index, giveBack };
  }
}
