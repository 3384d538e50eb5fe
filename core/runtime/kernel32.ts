/** The functions of Windows's `kernel32.dll` that neither runtime offers. */
import { kernel32Path } from "../platform.ts";
import type { Runtime } from "./runtime.ts";

/** An address or a handle. Zero is none. */
export type Handle = number | bigint;

/** Each has the name and the contract that Windows gives it. A result of zero is a failure. */
export interface Kernel32 {
  CreateJobObjectW(security: Handle, name: Handle): Handle;
  SetInformationJobObject(job: Handle, kind: number, data: Uint32Array, size: number): number;
  QueryInformationJobObject(
    job: Handle,
    kind: number,
    data: Uint32Array,
    size: number,
    written: Handle,
  ): number;
  AssignProcessToJobObject(job: Handle, process: Handle): number;
  TerminateJobObject(job: Handle, exitCode: number): number;
  OpenProcess(access: number, inherit: number, pid: number): Handle;
  CloseHandle(handle: Handle): number;
}

const SIGNATURES = {
  CreateJobObjectW: { parameters: ["usize", "usize"], result: "usize" },
  SetInformationJobObject: { parameters: ["usize", "u32", "buffer", "u32"], result: "u32" },
  QueryInformationJobObject: {
    parameters: ["usize", "u32", "buffer", "u32", "usize"],
    result: "u32",
  },
  AssignProcessToJobObject: { parameters: ["usize", "usize"], result: "u32" },
  TerminateJobObject: { parameters: ["usize", "u32"], result: "u32" },
  OpenProcess: { parameters: ["u32", "u32", "u32"], result: "usize" },
  CloseHandle: { parameters: ["usize"], result: "u32" },
} as const;

/** Returns the functions, or undefined if Deno lacks the permission or Node the addon. */
export async function loadKernel32(runtime: Runtime): Promise<Kernel32 | undefined> {
  try {
    return runtime.name === "deno" ? onDeno(runtime) : await onNode(runtime);
  } catch {
    return undefined;
  }
}

function onDeno(runtime: Runtime): Kernel32 | undefined {
  // Querying first avoids a prompt for a permission that Weir can do without.
  const isGranted = (descriptor: Deno.PermissionDescriptor) =>
    Deno.permissions.querySync(descriptor).state === "granted";
  if (!isGranted({ name: "env", variable: "SystemRoot" })) return undefined;
  const path = kernel32Path(runtime.env);
  if (!isGranted({ name: "ffi", path })) return undefined;
  const { symbols } = Deno.dlopen(path, SIGNATURES);
  return symbols as unknown as Kernel32;
}

/** The part of Koffi's addon that is used here. */
interface Koffi {
  load(path: string): { func(name: string, result: string, parameters: string[]): unknown };
}

const C_TYPES = { usize: "uintptr_t", u32: "uint32_t", buffer: "void *" };

/** Koffi's package for one system has no install script, and npm fetches it only on that system. */
async function onNode(runtime: Runtime): Promise<Kernel32> {
  const [{ createRequire }, { arch }] = await Promise.all([
    import("node:module"),
    import("node:process"),
  ]);
  const koffi: Koffi = createRequire(import.meta.url)(`@koromix/koffi-win32-${arch}`);
  const library = koffi.load(kernel32Path(runtime.env));
  const functions = Object.entries(SIGNATURES).map(([name, { parameters, result }]) => [
    name,
    library.func(name, C_TYPES[result], parameters.map((type) => C_TYPES[type])),
  ]);
  return Object.fromEntries(functions);
}
