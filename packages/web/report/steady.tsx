// A live run changes twice a second. That would move a button away in mid-click, and end a selection of its text.
import type { ComponentChildren, RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

function isInUse(part?: Element | null): boolean {
  const selection = getSelection();
  const hasSelection = part && selection?.type === "Range" && selection.containsNode(part, true);
  return hasSelection || document.documentElement.matches(":active");
}

/** `value`, or an earlier one for as long as the page is pressed or text in `part` is selected. */
export function useSteady<Value>(value: Value, part?: RefObject<Element | null>): Value {
  const shown = useRef(value);
  const [, retry] = useState({});
  if (shown.current !== value && !isInUse(part?.current)) shown.current = value;
  const isBehind = shown.current !== value;
  useLayoutEffect(() => {
    const timer = isBehind ? setInterval(() => retry({}), 100) : undefined;
    return () => clearInterval(timer);
  }, [isBehind]);
  return shown.current;
}

/** Give it a key for what it is about, so that another subject shows at once. */
export function Steady({ children }: { children: ComponentChildren }) {
  const part = useRef<HTMLDivElement>(null);
  return <div ref={part}>{useSteady(children, part)}</div>;
}
