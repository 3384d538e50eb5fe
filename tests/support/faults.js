import process from "node:process";
import { loadRuntime } from "../../mod.ts";

const real = await loadRuntime();
const OPERATIONS = [
  "lstat",
  "list",
  "read",
  "readLink",
  "realPath",
  "open",
  "makeFolder",
  "makeLinks",
  "chmod",
  "setTime",
  "rename",
  "replace",
  "remove",
  "unlink",
  "syncFolder",
  "copyFiles",
];

/**
 * The real runtime, until `arm` is called. Then the nth file operation fails as on a full disk, and
 * with `stop` so does every later one, as when the process has died. A write that fails is half made.
 */
export function faultyRuntime() {
  let left = Infinity;
  let stops = false;
  const fault = {
    struck: false,
    arm: (nth, stop) => ([left, stops, fault.struck] = [nth, stop, false]),
  };
  function count(path, partly) {
    // Claims are exempt, because a death releases them and this process lives on.
    if (/\/(\.?lock|users)(\/|$)/.test(path) || (left-- !== 0 && !(stops && fault.struck))) return;
    if (!fault.struck) partly?.();
    fault.struck = true;
    throw Object.assign(new Error("no space left on device"), { code: "ENOSPC" });
  }

  const runtime = { ...real };
  for (const name of OPERATIONS) runtime[name] = (...args) => (count(args[0]), real[name](...args));
  // No power is cut here, and waiting for the disk would make the thousands of runs slow.
  runtime.syncFolder = async (path) => await count(path);
  runtime.copyFiles = (
    jobs,
  ) => (count("", () => real.copyFiles(jobs.slice(0, jobs.length >> 1))), real.copyFiles(jobs));
  runtime.open = (path, ...rest) => {
    count(path);
    const file = real.open(path, ...rest);
    return {
      read: (...args) => (count(path), file.read(...args)),
      append: (
        bytes,
      ) => (count(path, () => file.append(bytes.subarray(0, bytes.length >> 1))),
        file.append(bytes)),
      sync: async () => await count(path),
      close: file.close,
    };
  };
  return { runtime, fault };
}

/** The suite breaks every sixth file operation. `deno task test:faults` breaks every one. */
export const STRIDE = Math.ceil(6 / (Number(process.env.WEIR_TEST_RUNS) || 1));
