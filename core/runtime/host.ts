import type { Exit, SpawnOptions, Stream } from "./runtime.ts";

/** The signals that ask a program to end, with their numbers. */
export const ENDING_SIGNALS = { SIGHUP: 1, SIGINT: 2, SIGTERM: 15 } as const;

export type EndingSignal = keyof typeof ENDING_SIGNALS;

/** How a program is run on this process's terminal. */
export interface AttachOptions extends SpawnOptions {
  /** Hangs the program up. */
  signal: AbortSignal;
  /** Its standard input, in place of the terminal. It need not read all of it. */
  input?: Uint8Array;
}

/** What a program, and never a library, may ask of its own process and terminal. */
export interface Host {
  /** The arguments after the script. */
  readonly args: readonly string[];
  /** The runtime's name and version. */
  readonly version: string;
  /** Whether a module is the one that was started. */
  isMain(module: { url: string; main?: boolean }): boolean;
  /** The command that starts this same program from any folder. Deno's has these permission flags. */
  restart(permissions: readonly string[]): string[];
  /** Those of these Deno permission flags that this process was not given. Deno grants no program that is not installed. */
  lacks(permissions: readonly string[], isInstalled: (program: string) => boolean): string[];
  /** An environment variable that is not worth a permission prompt. */
  preference(name: string): string | undefined;
  isTerminal(stream: Stream | "stdin"): boolean;
  /** The terminal's width. */
  columns(): number | undefined;
  /** The terminal's height. */
  rows(): number | undefined;
  /** Calls back whenever the terminal changes size, until the returned function is called. */
  onResize(handler: () => void): () => void;
  /** Resolves once the reader has taken the bytes. Rejects with `EPIPE` when it has gone. */
  write(stream: Stream, bytes: Uint8Array): Promise<void>;
  /** Hands over each key as it is pressed, Ctrl-C too, until the returned function is called. No bytes mean the end. */
  readKeys(onKeys: (bytes?: Uint8Array) => void): () => void;
  /** Takes the place of the default, which ends the process. */
  onSignal(handler: (signal: EndingSignal) => void): void;
  /** Runs a program on this process's terminal. */
  attach(argv: readonly string[], options: AttachOptions): Promise<Exit>;
  exit(status: number): never;
}

/** The host side of the runtime that this program is on. */
export async function loadHost(): Promise<Host> {
  const side = "Deno" in globalThis
    ? await import("./host_deno.ts")
    : await import("./host_node.ts");
  return side.host;
}
