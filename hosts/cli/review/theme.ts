/** The screen's colours, as the parameters of SGR escapes. */
import type { Rgb } from "../input.ts";

export type Token = "keyword" | "string" | "number" | "comment" | "name" | "type";

type Role =
  | "dim"
  | "accent"
  | "good"
  | "bad"
  | "warning"
  /** Behind the top and bottom rows, a file's name, and the current file in the list. */
  | "bar"
  | "added"
  | "addedWord"
  | "removed"
  | "removedWord"
  | "match";

export type Theme = Record<Role | Token, string>;

export const BOLD = "1";
export const INVERSE = "7";

/** What is known of the terminal. */
export interface Palette {
  color: boolean;
  /** Whether it has 24-bit colour. */
  trueColor: boolean;
  isLight: boolean;
}

/** A colour as 24 bits, and the nearest of the 256 that keeps its hue. */
type Shade = readonly [rgb: number, index: number];

const DARK = {
  text: [0xdde3ea, 253],
  dim: [0x8590a0, 245],
  accent: [0x6cb6ff, 75],
  good: [0x6bd088, 114],
  bad: [0xff8a85, 210],
  warning: [0xe8bd62, 179],
  keyword: [0xd7a5ff, 183],
  string: [0xa5d6a7, 151],
  number: [0xffb27a, 216],
  comment: [0x98a3b1, 248],
  name: [0x8cc4ff, 117],
  type: [0x7fdad4, 116],
  bar: [0x2b313c, 236],
  added: [0x15301f, 22],
  addedWord: [0x1f5c33, 28],
  removed: [0x3d1c20, 52],
  removedWord: [0x7d282c, 88],
} satisfies Record<string, Shade>;

const LIGHT: Record<keyof typeof DARK, Shade> = {
  text: [0x1f2430, 235],
  dim: [0x687180, 242],
  accent: [0x0a5fc4, 25],
  good: [0x17702f, 28],
  bad: [0xbd2430, 124],
  warning: [0x8a5a00, 94],
  keyword: [0x7d32b8, 91],
  string: [0x1a6638, 22],
  number: [0xa24500, 130],
  comment: [0x626b78, 242],
  name: [0x0a55b0, 25],
  type: [0x07696e, 23],
  bar: [0xe6e9ef, 254],
  added: [0xe2f7e5, 194],
  addedWord: [0xa9e8b6, 157],
  removed: [0xfde9e9, 224],
  removedWord: [0xf8b9ba, 217],
};

export function isLight([red, green, blue]: Rgb): boolean {
  return 0.299 * red + 0.587 * green + 0.114 * blue > 128;
}

export function themeFor({ color, trueColor, isLight }: Palette): Theme {
  const shades = isLight ? LIGHT : DARK;
  const code = (layer: 38 | 48, name: keyof typeof DARK) => {
    const [rgb, index] = shades[name];
    return trueColor
      ? `${layer};2;${rgb >> 16};${rgb >> 8 & 255};${rgb & 255}`
      : `${layer};5;${index}`;
  };
  const ink = (name: keyof typeof DARK, without = "") => color ? code(38, name) : without;
  // A background always comes with its text colour, so it can be read even on the wrong theme.
  const ground = (name: keyof typeof DARK, without = "") =>
    color ? `${code(48, name)};${code(38, "text")}` : without;
  return {
    dim: ink("dim"),
    accent: ink("accent"),
    good: ink("good"),
    bad: ink("bad"),
    warning: ink("warning", BOLD),
    keyword: ink("keyword"),
    string: ink("string"),
    number: ink("number"),
    comment: ink("comment"),
    name: ink("name"),
    type: ink("type"),
    bar: ground("bar", INVERSE),
    added: ground("added"),
    addedWord: ground("addedWord", INVERSE),
    removed: ground("removed"),
    removedWord: ground("removedWord", INVERSE),
    match: color ? "48;5;220;38;5;16" : `${BOLD};4`,
  };
}
