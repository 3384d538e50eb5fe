/** The languages that get syntax colour. Each is loaded when a file of its kind is first on the screen. */
import type { LanguageFn } from "highlight.js";

export interface Language {
  name: string;
  load(): Promise<{ default: LanguageFn }>;
}

/** By file extension, or for a file without one by its whole name. */
const LANGUAGES: Record<string, Language["load"]> = {
  "sh bash zsh bashrc zshrc envrc": () => import("highlight.js/lib/languages/bash"),
  "c h": () => import("highlight.js/lib/languages/c"),
  "cc cpp cxx hh hpp": () => import("highlight.js/lib/languages/cpp"),
  "cs": () => import("highlight.js/lib/languages/csharp"),
  "css": () => import("highlight.js/lib/languages/css"),
  "dart": () => import("highlight.js/lib/languages/dart"),
  "dockerfile containerfile": () => import("highlight.js/lib/languages/dockerfile"),
  "ex exs": () => import("highlight.js/lib/languages/elixir"),
  "go": () => import("highlight.js/lib/languages/go"),
  "graphql gql": () => import("highlight.js/lib/languages/graphql"),
  "hs": () => import("highlight.js/lib/languages/haskell"),
  "toml ini cfg env editorconfig": () => import("highlight.js/lib/languages/ini"),
  "java": () => import("highlight.js/lib/languages/java"),
  "js jsx mjs cjs": () => import("highlight.js/lib/languages/javascript"),
  "json jsonc jsonl": () => import("highlight.js/lib/languages/json"),
  "kt kts": () => import("highlight.js/lib/languages/kotlin"),
  "lua": () => import("highlight.js/lib/languages/lua"),
  "makefile mk": () => import("highlight.js/lib/languages/makefile"),
  "md mdx": () => import("highlight.js/lib/languages/markdown"),
  "nix": () => import("highlight.js/lib/languages/nix"),
  "pl pm": () => import("highlight.js/lib/languages/perl"),
  "php": () => import("highlight.js/lib/languages/php"),
  "ps1": () => import("highlight.js/lib/languages/powershell"),
  "proto": () => import("highlight.js/lib/languages/protobuf"),
  "py pyi": () => import("highlight.js/lib/languages/python"),
  "r": () => import("highlight.js/lib/languages/r"),
  "rb gemfile rakefile": () => import("highlight.js/lib/languages/ruby"),
  "rs": () => import("highlight.js/lib/languages/rust"),
  "scala": () => import("highlight.js/lib/languages/scala"),
  "scss less": () => import("highlight.js/lib/languages/scss"),
  "sql": () => import("highlight.js/lib/languages/sql"),
  "swift": () => import("highlight.js/lib/languages/swift"),
  "ts tsx mts cts": () => import("highlight.js/lib/languages/typescript"),
  "html htm xml svg vue svelte csproj": () => import("highlight.js/lib/languages/xml"),
  "yml yaml": () => import("highlight.js/lib/languages/yaml"),
};

const BY_ENDING = new Map(
  Object.entries(LANGUAGES).flatMap(([endings, load]) => {
    const all = endings.split(" ");
    const language = { name: `weir-${all[0]}`, load };
    return all.map((ending) => [ending, language] as const);
  }),
);

export function languageOf(path: string): Language | undefined {
  return BY_ENDING.get(path.split(/[./]/).at(-1)!.toLowerCase());
}
