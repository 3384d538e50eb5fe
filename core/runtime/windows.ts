/** What either runtime needs on Windows to keep the promises of `Runtime`. */
import { errorCode } from "../errors.ts";
import { exactPath, plainLinkTarget } from "../platform.ts";
import { dirname, join, relative, resolve } from "../std/path.ts";
import { createJobObject } from "./job_object.ts";
import { type Kernel32, loadKernel32 } from "./kernel32.ts";
import type { CopyJob, NewLink, Runtime } from "./runtime.ts";

let kernel32: Promise<Kernel32 | undefined> | undefined;

/**
 * Wraps a runtime so that it reaches read-only files and files of any name, gives each link its
 * kind, and makes job objects.
 */
export function forWindows(runtime: Runtime): Runtime {
  const exactJobs = (jobs: CopyJob[]) =>
    jobs.map((job) => ({ ...job, from: exactPath(job.from), to: exactPath(job.to) }));
  const lstat = (path: string) => runtime.lstat(exactPath(path));

  function typeAt(path: string) {
    const real = runtime.realPath(exactPath(path));
    return real === undefined ? undefined : lstat(real)?.type;
  }

  /** In a copy, a link may be made before its target, so its original is asked. */
  function leadsToFolder({ path, target }: NewLink, copying?: { from: string; to: string }) {
    if (!copying) return typeAt(resolve(dirname(path), target)) === "folder";
    // Only a link to a folder can be made without privilege, so one that leads nowhere is taken for that.
    return typeAt(join(copying.from, relative(copying.to, path))) !== "file";
  }

  /** Does `work` with the read-only attribute cleared, and puts it back on a file that is still there. */
  function whileWritable(path: string, work: () => void): void {
    const stat = lstat(path);
    if (stat?.type !== "file" || stat.mode & 0o200) return work();
    runtime.chmod(exactPath(path), stat.mode | 0o200);
    try {
      work();
    } finally {
      if (lstat(path)) runtime.chmod(exactPath(path), stat.mode);
    }
  }

  /** Not every runtime and disk can remove a read-only file, so after a refusal each goes by itself. */
  function remove(path: string, options?: { recursive?: boolean }): void {
    try {
      runtime.remove(exactPath(path), options);
    } catch (error) {
      if (errorCode(error) !== "EPERM") throw error;
      if (options?.recursive && lstat(path)?.type === "folder") {
        for (const name of runtime.list(exactPath(path))) remove(`${path}\\${name}`, options);
      }
      whileWritable(path, () => runtime.remove(exactPath(path)));
    }
  }

  /** Windows replaces neither a read-only file nor a link to a folder, so those give way first. */
  async function replace(from: string, to: string): Promise<void> {
    try {
      await runtime.replace(exactPath(from), exactPath(to));
    } catch (error) {
      const old = errorCode(error) === "EPERM" ? lstat(to) : undefined;
      const isReadOnly = old?.type === "file" && !(old.mode & 0o200);
      if (old?.type === "link") runtime.remove(exactPath(to));
      else if (isReadOnly) runtime.chmod(exactPath(to), old.mode | 0o200);
      else throw error;
      await runtime.replace(exactPath(from), exactPath(to));
    }
  }

  return {
    ...runtime,
    lstat,
    list: (path) => runtime.list(exactPath(path)),
    read: (path, options) => runtime.read(exactPath(path), options),
    readInto: runtime.readInto &&
      ((path, ...rest) => runtime.readInto!(exactPath(path), ...rest)),
    readLink: (path) => plainLinkTarget(runtime.readLink(exactPath(path))),
    realPath: (path) => runtime.realPath(exactPath(path)),
    open: (path, how, mode) => runtime.open(exactPath(path), how, mode),
    makeFolder: (path, options) => runtime.makeFolder(exactPath(path), options),
    makeLinks: (links, copying) =>
      runtime.makeLinks(links.map((link) => ({ ...link, toFolder: leadsToFolder(link, copying) }))),
    hardLink: runtime.hardLink && ((from, to) => runtime.hardLink!(exactPath(from), exactPath(to))),
    chmod: (path, mode) => runtime.chmod(exactPath(path), mode),
    setTime: (path, mtime) => whileWritable(path, () => runtime.setTime(exactPath(path), mtime)),
    rename: (from, to) => runtime.rename(exactPath(from), exactPath(to)),
    replace,
    remove,
    // Only `remove` copes with a read-only file.
    unlink: (path) => Promise.resolve().then(() => remove(path)),
    copyFiles: (jobs) => runtime.copyFiles(exactJobs(jobs)),
    thread() {
      const thread = runtime.thread();
      return { ...thread, copyFiles: (jobs) => thread.copyFiles(exactJobs(jobs)) };
    },
    async jobObject() {
      const kernel = await (kernel32 ??= loadKernel32(runtime));
      return kernel && createJobObject(kernel);
    },
  };
}
