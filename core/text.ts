/** The most characters that a model reads in one result. */
export const MODEL_LIMIT = 10_000;

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

export const encode = (text: string): Uint8Array => encoder.encode(text);

/** Keeps a BOM, so that adding or removing one shows in a diff. */
export const decode = (bytes: Uint8Array): string => decoder.decode(bytes);

/** Control characters other than the tab, characters with no glyph, and spaces that pass for the usual one. */
const HIDDEN = String
  .raw`[^\P{Cc}\t]|[\p{DI}\p{Zl}\p{Zp}\xa0\u2000-\u200a\u202f\u205f\u2800\ufff9-\ufffb]`;

/** A letter of a script whose spelling uses the zero-width joiner and non-joiner. */
const JOINING = String.raw`[\u0600-\u0dff\u0f00-\u109f\u1780-\u17ff]`;

/** The places where such characters are part of ordinary writing. */
const ORDINARY = [
  // The flags of England, Scotland and Wales.
  String
    .raw`\u{1f3f4}\u{e0067}\u{e0062}(?:\u{e0065}\u{e006e}\u{e0067}|\u{e0073}\u{e0063}\u{e0074}|\u{e0077}\u{e006c}\u{e0073})\u{e007f}`,
  String.raw`[#*\d]\ufe0f\u20e3`,
  String.raw`\p{ExtPict}[\ufe0e\ufe0f\p{EMod}]?(?:\u200d(?=\p{ExtPict}))?`,
  String.raw`(?<=${JOINING})(?:[\u200c\u200d](?=${JOINING})|\u200d)`,
].join("|");

let hidden: RegExp | undefined;

/** Returns one line of untrusted text, with terminal escapes and invisible characters spelled out. */
export function visible(text: string): string {
  // Most text is plain ASCII, and the full pattern takes a while to compile.
  if (!/[^\t -~]/.test(text)) return text;
  hidden ??= new RegExp(`(${ORDINARY})|${HIDDEN}`, "gu");
  return text.replace(hidden, (character, ordinary) => ordinary ?? spellOut(character));
}

function spellOut(character: string): string {
  if (character === "\n") return "\\n";
  if (character === "\r") return "\\r";
  const code = character.codePointAt(0)!.toString(16);
  if (code.length <= 2) return `\\x${code.padStart(2, "0")}`;
  return code.length <= 4 ? `\\u${code.padStart(4, "0")}` : `\\u{${code}}`;
}

/** `visible` for text of several lines. */
export function visibleLines(text: string): string {
  return text.split("\n").map(visible).join("\n");
}

/** Formats a name or value for a message: quoted, on one line, and cut if it is long. */
export function quoted(text: string): string {
  return `"${shorten(text, 200)}"`;
}

/** Returns untrusted text as one visible line of at most `limit` characters. */
export function shorten(text: string, limit: number): string {
  const line = visible(text.slice(0, limit + 1));
  return line.length > limit ? `${line.slice(0, limit - 1)}…` : line;
}

/** `1 file`, `2,000 files`. */
export function count(amount: number, noun: string): string {
  return `${String(amount).replace(/\B(?=(\d{3})+$)/g, ",")} ${noun}${amount === 1 ? "" : "s"}`;
}

/** Lists the first few items, and says how many more there are. */
export function listFirst(items: readonly string[], most = 5): string {
  const shown = items.slice(0, most).map((item) => shorten(item, 160)).join(", ");
  return items.length > most ? `${shown} and ${items.length - most} more` : shown;
}

/** Sorts numbers, and joins consecutive ones into ranges: `1`, `3-5`. */
export function runsOf(numbers: readonly number[]): string[] {
  const runs: [number, number][] = [];
  for (const number of numbers.toSorted((a, b) => a - b)) {
    if (runs.at(-1)?.[1] === number - 1) runs.at(-1)![1] = number;
    else runs.push([number, number]);
  }
  return runs.map(([first, last]) => first === last ? `${first}` : `${first}-${last}`);
}

/** Adds a final newline, unless the text is empty or has one. */
export function endLine(text: string): string {
  return text === "" || text.endsWith("\n") ? text : `${text}\n`;
}

/** `2 s`, `93.4 s`. */
export function formatSeconds(ms: number): string {
  return `${+(ms / 1000).toFixed(1)} s`;
}

export function formatBytes(bytes: number): string {
  const power = Math.min(3, Math.floor(Math.log2(bytes || 1) / 10));
  return `${+(bytes / 1024 ** power).toFixed(1)} ${["B", "KB", "MB", "GB"][power]}`;
}

/** Returns a "Did you mean" sentence with the closest name, or "" if none is close. */
export function suggest(name: string, names: readonly string[]): string {
  const [best] = names
    .map((candidate) => ({ candidate, distance: editDistance(name.slice(0, 64), candidate) }))
    .sort((a, b) => a.distance - b.distance);
  const near = best && (best.distance <= name.length / 2 || best.candidate.startsWith(name));
  return near ? ` Did you mean "${best.candidate}"?` : "";
}

function editDistance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, j) => j);
  for (let i = 0; i < a.length; i++) {
    const next = [i + 1];
    for (let j = 0; j < b.length; j++) {
      next.push(Math.min(next[j] + 1, row[j + 1] + 1, row[j] + Number(a[i] !== b[j])));
    }
    row = next;
  }
  return row[b.length];
}

/** A random name of hexadecimal digits. */
export function randomName(digits = 8): string {
  return crypto.randomUUID().slice(-digits);
}
