import { WASM_BASE64 } from "./wasm_binary.ts";

/** What assembly/main.ts exports. */
export interface Core {
  memory: { buffer: ArrayBuffer };
  reserve(size: number): number;
  diff(input: number, beforeSize: number, afterSize: number, maxLines: number): number;
}

/** WebAssembly memory never shrinks, so an instance that has grown past this is dropped. */
const MAX_KEPT_BYTES = 96 * 2 ** 20;

let compiled: WebAssembly.Module | undefined;
let kept: Core | undefined;

/** Calls `use` with the WebAssembly instance. It must not keep a view of that memory. */
export function withCore<T>(use: (core: Core) => T): T {
  compiled ??= new WebAssembly.Module(decode(WASM_BASE64));
  const core = kept ?? new WebAssembly.Instance(compiled).exports as unknown as Core;
  try {
    return use(core);
  } finally {
    kept = core.memory.buffer.byteLength <= MAX_KEPT_BYTES ? core : undefined;
  }
}

function decode(base64: string) {
  return Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
}
