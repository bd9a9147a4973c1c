/** How far a counted rule or a script has been used. A use that is given back is the next to go again. */
export class RuleUses {
  private next = 0;
  /** Lowest first. */
  private readonly returned: number[] = [];

  /** Which use comes next, from 0. */
  get upcoming(): number {
    return this.returned[0] ?? this.next;
  }

  get count(): number {
    return this.next - this.returned.length;
  }

  /** Returns the way to give it back. */
  take(): () => void {
    const use = this.returned.shift() ?? this.next++;
    return () => {
      this.returned.push(use);
      this.returned.sort((one, other) => one - other);
    };
  }
}
