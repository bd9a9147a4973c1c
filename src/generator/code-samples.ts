// Some agents run whatever code an answer holds, so each sample only prints, and holds no word of the prompt.

interface Sample {
  readonly language: string;
  /** The words of a prompt that call for it. */
  readonly cue: RegExp;
  readonly code: string;
}

const PYTHON: Sample = {
  language: "python",
  cue: /\b(?:python|django|flask|pandas)\b/i,
  code: 'def total(numbers):\n    """Adds the numbers up."""\n    return sum(numbers)\n\n\nprint(total([1, 2, 3]))',
};

const SAMPLES: readonly Sample[] = [
  PYTHON,
  {
    language: "jsx",
    cue: /\b(?:react|jsx)\b/i,
    code: "function Counter() {\n  const [count, setCount] = useState(0);\n  return <button onClick={() => setCount(count + 1)}>{count}</button>;\n}",
  },
  {
    language: "typescript",
    cue: /\b(?:typescript|ts|angular)\b/i,
    code: "function total(numbers: number[]): number {\n  return numbers.reduce((sum, next) => sum + next, 0);\n}\n\nconsole.log(total([1, 2, 3]));",
  },
  {
    language: "javascript",
    cue: /\b(?:javascript|js|node|vue|svelte)\b/i,
    code: "function total(numbers) {\n  return numbers.reduce((sum, next) => sum + next, 0);\n}\n\nconsole.log(total([1, 2, 3]));",
  },
  {
    language: "sql",
    cue: /\b(?:\w*sql\w*|postgres)\b/i,
    code: "-- Adds the numbers up.\nSELECT 1 + 2 + 3 AS total;",
  },
  {
    language: "bash",
    cue: /\b(?:bash|shell|zsh|terminal)\b/i,
    code: 'for number in 1 2 3; do\n  echo "$number"\ndone',
  },
  {
    language: "rust",
    cue: /\brust\b/i,
    code: 'fn main() {\n    let total: i32 = [1, 2, 3].iter().sum();\n    println!("{total}");\n}',
  },
  {
    language: "go",
    cue: /\bGo\b|\b[Gg]olang\b|\bin go\b/,
    code: 'package main\n\nimport "fmt"\n\nfunc main() {\n\tfmt.Println(1 + 2 + 3)\n}',
  },
  {
    language: "java",
    cue: /\bjava\b/i,
    code: "class Main {\n    public static void main(String[] args) {\n        System.out.println(1 + 2 + 3);\n    }\n}",
  },
  {
    language: "csharp",
    cue: /\bc#|\.net\b/i,
    code: "int[] numbers = { 1, 2, 3 };\nConsole.WriteLine(numbers.Sum());",
  },
  {
    language: "cpp",
    cue: /\bc\+\+/i,
    code: '#include <iostream>\n\nint main() {\n    std::cout << 1 + 2 + 3 << "\\n";\n}',
  },
  { language: "ruby", cue: /\b(?:ruby|rails)\b/i, code: "numbers = [1, 2, 3]\nputs numbers.sum" },
  { language: "html", cue: /\bhtml\b/i, code: '<main>\n  <h1 class="title">Hello</h1>\n</main>' },
  { language: "css", cue: /\bcss\b/i, code: ".title {\n  margin: 0 auto;\n  color: #345;\n}" },
];

/** A fenced block in the language that a question names. */
export function codeBlock(question: string): string {
  const { language, code } = SAMPLES.find(({ cue }) => cue.test(question)) ?? PYTHON;
  return `\`\`\`${language}\n${code}\n\`\`\``;
}
