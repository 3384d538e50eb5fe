/** Text measured in a terminal's columns. It must hold no escapes: pass it through `visible` first. */
import widthOf from "fast-string-width";

export { widthOf };

/** The text, or an ellipsis and its end. */
export function keepEnd(text: string, width: number): string {
  if (widthOf(text) <= width) return text;
  const points = [...text].slice(-Math.max(1, width));
  while (points.length > 0 && widthOf(points.join("")) >= width) points.shift();
  return width < 1 ? "" : `…${points.join("")}`;
}

/** A terminal would count tab stops from its own edge, and would leave a highlighted tab blank. */
export function expandTabs(text: string): string {
  if (!text.includes("\t")) return text;
  // Each tab ends on a stop, so only the text since the last one counts.
  return text.replace(
    /([^\t]*)(\t|$)/g,
    (_, run: string, tab: string) => tab ? run + " ".repeat(4 - widthOf(run) % 4) : run,
  );
}
