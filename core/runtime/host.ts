import type { Exit, SpawnOptions, Stream } from "./runtime.ts";

/** The signals that ask a program to end, with their numbers. */
export const ENDING_SIGNALS = { SIGHUP: 1, SIGINT: 2, SIGTERM: 15 } as const;

export type EndingSignal = keyof typeof ENDING_SIGNALS;

/** How a program is run on this process's terminal. */
export interface AttachOptions extends SpawnOptions {
  /** Ends the program, with SIGHUP or on Windows SIGTERM. */
  signal: AbortSignal;
  /** Its standard input, in place of the terminal. It need not read all of it. */
  input?: Uint8Array;
}

/** Access to this process and its terminal. Only a program uses it, never the library. */
export interface Host {
  /** The arguments after the script. */
  readonly args: readonly string[];
  /** The runtime's name and version. */
  readonly version: string;
  /** Whether a module is the one that was started. */
  isMain(module: { url: string; main?: boolean }): boolean;
  /** Returns the command that starts this program from any folder. Under Deno it has these permission flags. */
  restart(permissions: readonly string[]): string[];
  /** Returns the given Deno flags that this process lacks. Programs that are not installed are ignored, since Deno never grants them. */
  lacks(permissions: readonly string[], isInstalled: (program: string) => boolean): string[];
  /** Reads an environment variable, unless that would need a permission prompt. */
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
  /** Calls back with each key, Ctrl-C too, until the returned function is called. A call with no bytes means the end of input. */
  readKeys(onKeys: (bytes?: Uint8Array) => void): () => void;
  /** Replaces the default handler, which ends the process. */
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
