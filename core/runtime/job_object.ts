/** Windows's job objects. The layouts are those of 64-bit Windows. */
import type { Kernel32 } from "./kernel32.ts";
import type { JobObject } from "./runtime.ts";

/** JOBOBJECT_EXTENDED_LIMIT_INFORMATION, counted in 32-bit words. */
const LIMITS = { kind: 9, words: 36, flagsAt: 4 };
/** JOBOBJECT_BASIC_ACCOUNTING_INFORMATION, counted in 32-bit words. */
const ACCOUNTING = { kind: 1, words: 12, activeAt: 10 };
const KILL_ON_JOB_CLOSE = 0x2000;
const PROCESS_TERMINATE = 0x1;
const PROCESS_SET_QUOTA = 0x100;

/** Returns an empty job object, or undefined if Windows refuses. */
export function createJobObject(kernel: Kernel32): JobObject | undefined {
  const job = kernel.CreateJobObjectW(0, 0);
  if (!job) return undefined;
  // Breakaway stays forbidden. Where it is allowed, MSYS2 takes every program out of the job object.
  const limits = new Uint32Array(LIMITS.words);
  limits[LIMITS.flagsAt] = KILL_ON_JOB_CLOSE;
  if (!kernel.SetInformationJobObject(job, LIMITS.kind, limits, limits.byteLength)) {
    kernel.CloseHandle(job);
    return undefined;
  }

  // Windows reuses the number of a closed handle.
  let isOpen = true;
  return {
    add(pid) {
      const process = isOpen && kernel.OpenProcess(PROCESS_TERMINATE | PROCESS_SET_QUOTA, 0, pid);
      if (!process) return false;
      const isAdded = kernel.AssignProcessToJobObject(job, process) !== 0;
      kernel.CloseHandle(process);
      return isAdded;
    },
    count() {
      if (!isOpen) return 0;
      const counts = new Uint32Array(ACCOUNTING.words);
      kernel.QueryInformationJobObject(job, ACCOUNTING.kind, counts, counts.byteLength, 0);
      return counts[ACCOUNTING.activeAt];
    },
    terminate() {
      if (isOpen) kernel.TerminateJobObject(job, 1);
    },
    close() {
      if (isOpen) kernel.CloseHandle(job);
      isOpen = false;
    },
  };
}
