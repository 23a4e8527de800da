import { useLayoutEffect, useState } from "preact/hooks";

const systemDark = matchMedia("(prefers-color-scheme: dark)");

/** Switches between the system's theme and the other. */
export function ThemeButton(props: { class?: string; chosen?: string; onChoice?: (theme: string) => void }) {
  const [chosen, choose] = useState(props.chosen);
  const [isSystemDark, setSystemDark] = useState(systemDark.matches);
  const isDark = chosen ? chosen === "dark" : isSystemDark;
  useLayoutEffect(() => systemDark.addEventListener("change", ({ matches }) => setSystemDark(matches)), []);
  useLayoutEffect(() => {
    if (!chosen) return;
    document.documentElement.dataset.theme = chosen;
    props.onChoice?.(chosen);
  }, [chosen]);
  return (
    <button type="button" class={props.class} onClick={() => choose(isDark ? "light" : "dark")}>
      {isDark ? "Light theme" : "Dark theme"}
    </button>
  );
}
