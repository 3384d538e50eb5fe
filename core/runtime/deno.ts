import { errorCode } from "../errors.ts";
import { ignoreAbsent, unlessAbsent } from "./absent.ts";
import { copyBatch, type FileCalls, handlerSource, threadChannel } from "./batches.ts";
import { hasOpen, isRunning, kill, makeLinks } from "./deno_shell.ts";
import { spawn } from "./deno_spawn.ts";
import { holdPipe } from "./pipe.ts";
import { readRegularFile, readRegularInto } from "./regular_file.ts";
import type { OpenFile, Runtime, Stat } from "./runtime.ts";

declare const process: typeof import("node:process");

const os = Deno.build.os === "windows" || Deno.build.os === "darwin" ? Deno.build.os : "linux";

/** Threads get this function as source text. `handlerSource` says what it may not contain. */
function fileCalls(): FileCalls {
  const convert = {
    stat(info: Deno.FileInfo): Stat {
      return {
        type: info.isFile
          ? "file"
          : info.isSymlink
          ? "link"
          : info.isDirectory
          ? "folder"
          : "special",
        mode: (info.mode ?? 0) & 0o7777,
        size: info.size,
        mtime: info.mtime?.getTime() ?? 0,
        ctime: Math.floor((info.ctime?.getTime() ?? 0) / 1000),
        ino: info.ino ?? 0,
        links: info.nlink ?? 1,
      };
    },
  };
  return {
    stat(path) {
      return convert.stat(Deno.lstatSync(path));
    },
    reading(path, use) {
      const file = Deno.openSync(path);
      try {
        use((into) => file.readSync(into) ?? 0);
      } finally {
        file.close();
      }
    },
    create({ to, mode, mtime }, bytes) {
      const file = Deno.openSync(to, { write: true, createNew: true, mode });
      try {
        for (let sent = 0; sent < bytes.length;) sent += file.writeSync(bytes.subarray(sent));
        const time = new Date(mtime);
        file.utimeSync(time, time);
        const stat = convert.stat(file.statSync());
        const kept = Deno.build.os === "windows" ? 0o200 : 0o7777;
        if ((stat.mode & kept) === (mode & kept)) return stat;
        Deno.chmodSync(to, mode);
        return convert.stat(file.statSync());
      } finally {
        file.close();
      }
    },
    clone({ from, to, mode, mtime }) {
      Deno.copyFileSync(from, to);
      // Windows sets no time on a read-only file.
      const isReadOnly = !(mode & 0o200);
      if (isReadOnly) Deno.chmodSync(to, mode | 0o200);
      Deno.utimeSync(to, new Date(mtime), new Date(mtime));
      if (isReadOnly) Deno.chmodSync(to, mode);
      return convert.stat(Deno.lstatSync(to));
    },
  };
}
const calls = fileCalls();

function open(path: string, how: "read" | "create" | "append", mode = 0o600): OpenFile {
  const ways = {
    read: { read: true },
    create: { write: true, createNew: true, mode },
    append: { read: true, append: true, create: true, mode },
  };
  const file = Deno.openSync(path, ways[how]);
  const needsChmod = os === "windows" ? !(mode & 0o200) : mode & 0o7177;
  if (how === "create" && needsChmod) Deno.chmodSync(path, mode);
  return {
    read(offset, length) {
      const bytes = new Uint8Array(length);
      file.seekSync(offset, Deno.SeekMode.Start);
      let filled = 0;
      for (let got; filled < length && (got = file.readSync(bytes.subarray(filled)));) {
        filled += got;
      }
      return bytes.subarray(0, filled);
    },
    append(bytes) {
      for (let sent = 0; sent < bytes.length;) sent += file.writeSync(bytes.subarray(sent));
    },
    sync: () => file.sync(),
    close: () => file.close(),
  };
}

export const runtime: Runtime = {
  name: "deno",
  os,
  pid: Deno.pid,
  cores: navigator.hardwareConcurrency,
  cwd: () => Deno.cwd(),
  env: (name) => Deno.env.get(name),
  environment: () => Deno.env.toObject(),

  lstat: (path) => unlessAbsent(() => calls.stat(path)),
  list: (path) => Array.from(Deno.readDirSync(path), (entry) => entry.name),
  read(path, options) {
    if (!options?.regular) return Deno.readFileSync(path);
    // An import of `node:fs` would slow every start.
    return readRegularFile(process.getBuiltinModule("node:fs"), path, options.size);
  },
  readInto: (...args) => readRegularInto(process.getBuiltinModule("node:fs"), ...args),
  readLink: (path) => Deno.readLinkSync(path),
  realPath: (path) => unlessAbsent(() => Deno.realPathSync(path)),
  open,
  makeFolder: (path, options) => Deno.mkdirSync(path, options),
  makeLinks,
  hardLink: (from, to) => Deno.linkSync(from, to),
  chmod: (path, mode) => Deno.chmodSync(path, mode),
  setTime: (path, mtime) => Deno.utimeSync(path, new Date(mtime), new Date(mtime)),
  rename: (from, to) => Deno.renameSync(from, to),
  replace: (from, to) => new Promise((resolve) => resolve(Deno.renameSync(from, to))),
  remove: (path, options) => unlessAbsent(() => Deno.removeSync(path, options)),
  unlink: (path) => Deno.remove(path).catch(ignoreAbsent),
  async syncFolder(path) {
    if (os === "windows") return;
    const folder = Deno.openSync(path);
    await folder.sync().finally(() => folder.close());
  },
  copyFiles: (jobs) => copyBatch(calls, jobs),
  thread() {
    const handler = handlerSource(`(${fileCalls})()`, "postMessage");
    const source = `const handle = ${handler}; onmessage = ({ data }) => handle(data);`;
    const worker = new Worker(`data:text/javascript,${encodeURIComponent(source)}`, {
      type: "module",
    });
    const channel = threadChannel(
      (message) => worker.postMessage(message),
      () => worker.terminate(),
    );
    worker.onmessage = ({ data }) => channel.answer(data);
    worker.onerror = (event) => {
      event.preventDefault();
      channel.fail(new Error(event.message));
    };
    return channel;
  },
  watch(path, onChange) {
    const watcher = Deno.watchFs(path, { recursive: false });
    // A watcher that fails just stops reporting. That must not crash the embedding program.
    (async () => {
      for await (const { kind } of watcher) if (kind !== "access") onChange();
    })().catch(() => {});
    return () => watcher.close();
  },
  watchFolders: async (...args) => (await import("./deno_inotify.ts")).watchFolders(...args),

  hold(path) {
    const file = Deno.openSync(path);
    file.lockSync(false);
    return () => file.close();
  },
  holdPipe: (path) => holdPipe(process.getBuiltinModule("node:fs"), path),
  isHeld(path) {
    try {
      using file = Deno.openSync(path);
      return !file.tryLockSync(true);
    } catch (error) {
      if (errorCode(error) === "ENOENT") return false;
      throw error;
    }
  },
  hasOpen,
  isRunning,
  spawn,
  kill,
};
