/** Lists of numbers as short texts. `4*3` is three times 4, and `+2` is 2 more than the number before. */

const STEP = /^([+-]?\d+(?:\.\d)?)(?:\*([1-9]\d*))?$/;

function withRepeats(words: readonly string[]): string {
  const groups: string[] = [];
  for (let start = 0, end = 1; start < words.length; end++) {
    if (words[end] === words[start]) continue;
    groups.push(end - start > 1 ? `${words[start]}*${end - start}` : (words[start] as string));
    start = end;
  }
  return groups.join(" ");
}

/** Whether a number survives being written in a series, which counts in tenths. */
export function fitsSeries(number: number): boolean {
  return number >= 0 && number < 1e14 && Math.round(number * 10) / 10 === number;
}

/** Each number as it is, for those that do not grow. */
export function listedSeries(numbers: readonly number[]): string {
  return withRepeats(numbers.map(String));
}

/** The first number, and then each step. */
export function steppedSeries(numbers: readonly number[]): string {
  const words = numbers.map((number, index) => {
    if (index === 0) return String(number);
    const step = (Math.round(number * 10) - Math.round((numbers[index - 1] as number) * 10)) / 10;
    return step < 0 ? String(step) : `+${step}`;
  });
  return withRepeats(words);
}

/** How many numbers a series has, without making them. `NaN` if the text is no series. */
export function seriesLength(series: string): number {
  let length = 0;
  for (const word of series.split(" ")) {
    const step = STEP.exec(word);
    length += step ? Number(step[2] ?? 1) : Number.NaN;
  }
  return length;
}

export function numbersIn(series: string): number[] {
  const numbers: number[] = [];
  let tenths = 0;
  for (const word of series.split(" ")) {
    const star = word.indexOf("*");
    const given = Math.round(Number.parseFloat(word) * 10);
    const isStep = word[0] === "+" || word[0] === "-";
    for (let left = star === -1 ? 1 : Number(word.slice(star + 1)); left > 0; left--) {
      tenths = isStep ? Math.max(0, tenths + given) : given;
      numbers.push(tenths / 10);
    }
  }
  return numbers;
}
