import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";

const THEME_KEY = "tokentape-theme";
const NEXT_THEME: Record<string, string> = { system: "dark", dark: "light", light: "system" };

export function ThemeButton(): VNode {
  const [theme, setTheme] = useState(() => localStorage.getItem(THEME_KEY) ?? "system");
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
    localStorage.setItem(THEME_KEY, theme);
  }, [theme]);
  const label = `Theme: ${theme}`;
  return (
    <button
      type="button"
      class="icon"
      title={label}
      aria-label={label}
      onClick={() => setTheme(NEXT_THEME[theme] ?? "system")}
    >
      <svg viewBox="0 0 16 16" width="16" height="16" aria-hidden="true">
        <circle
          cx="8"
          cy="8"
          r="6.25"
          fill={theme === "dark" ? "currentColor" : "none"}
          stroke="currentColor"
          stroke-width="1.5"
        />
        {theme === "system" && <path d="M8 2a6 6 0 0 1 0 12z" fill="currentColor" />}
      </svg>
    </button>
  );
}
