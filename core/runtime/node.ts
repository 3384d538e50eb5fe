import { type ChildProcess, spawn as spawnProcess } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { availableParallelism, constants, uptime } from "node:os";
import process from "node:process";
import { promisify } from "node:util";
import { Worker } from "node:worker_threads";
import { linkKind } from "../platform.ts";
import { ignoreAbsent, unlessAbsent } from "./absent.ts";
import { copyBatch, type FileCalls, handlerSource, threadChannel } from "./batches.ts";
import { holdPipe } from "./pipe.ts";
import { showsRunning } from "./proc.ts";
import { readRegularFile, readRegularInto } from "./regular_file.ts";
import type { Child, Exit, OpenFile, Runtime, SpawnOptions, Stat, Stream } from "./runtime.ts";

const os = process.platform === "win32"
  ? "windows"
  : process.platform === "darwin"
  ? "darwin"
  : "linux";
const startedAt = performance.timeOrigin + performance.now() - process.uptime() * 1000 - 1000;
const BOOT_SLACK_MS = 60_000;
const fsync = promisify(fs.fsync);

/** Threads get this function as source text. `handlerSource` says what it may not contain. */
function fileCalls(files: typeof fs): FileCalls {
  const convert = {
    stat(info: fs.Stats): Stat {
      return {
        type: info.isFile()
          ? "file"
          : info.isSymbolicLink()
          ? "link"
          : info.isDirectory()
          ? "folder"
          : "special",
        mode: info.mode & 0o7777,
        size: info.size,
        mtime: Math.floor(info.mtimeMs),
        ctime: Math.floor(info.ctimeMs / 1000),
        ino: info.ino,
        links: info.nlink,
      };
    },
    // Node takes seconds as a float, which can fall just short of the millisecond that was meant.
    seconds(mtime: number): string {
      return String((mtime + 0.01) / 1000);
    },
  };
  return {
    stat(path) {
      return convert.stat(files.lstatSync(path));
    },
    reading(path, use) {
      const fd = files.openSync(path, "r");
      try {
        use((into) => files.readSync(fd, into));
      } finally {
        files.closeSync(fd);
      }
    },
    create({ to, mode, mtime }, bytes) {
      const fd = files.openSync(to, "wx", mode | 0o200);
      try {
        files.writeFileSync(fd, bytes);
        files.futimesSync(fd, convert.seconds(mtime), convert.seconds(mtime));
        files.fchmodSync(fd, mode);
        return convert.stat(files.fstatSync(fd));
      } finally {
        files.closeSync(fd);
      }
    },
    clone({ from, to, mode, mtime }) {
      files.copyFileSync(from, to, files.constants.COPYFILE_FICLONE);
      // Windows sets no time on a read-only file.
      const isReadOnly = !(mode & 0o200);
      if (isReadOnly) files.chmodSync(to, mode | 0o200);
      files.utimesSync(to, convert.seconds(mtime), convert.seconds(mtime));
      if (isReadOnly) files.chmodSync(to, mode);
      return convert.stat(files.lstatSync(to));
    },
  };
}
const calls = fileCalls(fs);

function open(path: string, how: "read" | "create" | "append", mode = 0o600): OpenFile {
  const fd = fs.openSync(path, { read: "r", create: "wx", append: "a+" }[how], mode | 0o200);
  if (how === "create") fs.fchmodSync(fd, mode);
  return {
    read(offset, length) {
      const bytes = new Uint8Array(length);
      let filled = 0;
      for (let got; (got = fs.readSync(fd, bytes, filled, length - filled, offset + filled));) {
        filled += got;
      }
      return bytes.subarray(0, filled);
    },
    append: (bytes) => fs.writeFileSync(fd, bytes),
    sync: () => fsync(fd),
    close: () => fs.closeSync(fd),
  };
}

function kill(pid: number, signal: "SIGTERM" | "SIGKILL" | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}

/** False where there is no `/proc`, and where it lists the processes of another namespace. */
function hasProc(): boolean {
  return os === "linux" && unlessAbsent(() => fs.readlinkSync("/proc/self")) === `${process.pid}`;
}

function hasOpen(pid: number, name: string): boolean | undefined {
  if (!hasProc()) return undefined;
  const folder = `/proc/${pid}/fd`;
  try {
    const pathOf = (fd: string) => unlessAbsent(() => fs.readlinkSync(`${folder}/${fd}`));
    return fs.readdirSync(folder).some((fd) => pathOf(fd)?.endsWith(`/${name}`));
  } catch {
    return undefined;
  }
}

function isRunning(pid: number, since: number): boolean {
  // A restarted container gives its process the id that the last one had.
  if (pid === process.pid) return since >= startedAt;
  if (!kill(pid, 0)) return false;
  if (!hasProc()) return since + BOOT_SLACK_MS >= Date.now() - uptime() * 1000;
  const read = (path: string) => fs.readFileSync(path, "latin1");
  try {
    return showsRunning(read(`/proc/${pid}/stat`), read("/proc/uptime"), since);
  } catch {
    return kill(pid, 0);
  }
}

export function exitOf(child: ChildProcess): Promise<Exit> {
  return new Promise<Exit>((resolve) => {
    child.once("exit", (code, signal) => {
      resolve(signal ? { code: 128 + constants.signals[signal], signal } : { code: code ?? 0 });
    });
  });
}

async function spawn(argv: readonly string[], options: SpawnOptions = {}): Promise<Child> {
  const child = spawnProcess(argv[0], argv.slice(1), {
    cwd: options.cwd,
    env: { ...process.env, ...options.env },
    stdio: ["ignore", "pipe", "pipe"],
    detached: os !== "windows" && !options.sharesGroup,
    windowsHide: true,
  });
  const exited = exitOf(child);
  await once(child, "spawn");
  let stopped = false;
  return {
    pid: child.pid!,
    async read(sink) {
      const drain = async (stream: Stream) => {
        try {
          for await (const bytes of child[stream]) await sink(bytes, stream);
        } catch (error) {
          if (!stopped) throw error;
        }
      };
      await Promise.all([drain("stdout"), drain("stderr")]);
    },
    stopReading() {
      stopped = true;
      child.stdout.destroy();
      child.stderr.destroy();
    },
    kill: () => void child.kill("SIGKILL"),
    exited,
  };
}

export const runtime: Runtime = {
  name: "node",
  os,
  pid: process.pid,
  cores: availableParallelism(),
  cwd: () => process.cwd(),
  env: (name) => process.env[name],
  environment: () => ({ ...process.env }) as Record<string, string>,

  lstat: (path) => unlessAbsent(() => calls.stat(path)),
  list: (path) => fs.readdirSync(path),
  read(path, options) {
    if (options?.regular) return readRegularFile(fs, path, options.size);
    const { buffer, byteOffset, length } = fs.readFileSync(path);
    return new Uint8Array(buffer, byteOffset, length);
  },
  readInto: (...args) => readRegularInto(fs, ...args),
  readLink: (path) => fs.readlinkSync(path),
  realPath: (path) => unlessAbsent(() => fs.realpathSync.native(path)),
  open,
  makeFolder: (path, options) => void fs.mkdirSync(path, options),
  makeLinks(links) {
    for (const { path, target, toFolder = false } of links) {
      fs.symlinkSync(target, path, linkKind(os, target, toFolder));
    }
  },
  hardLink: (from, to) => fs.linkSync(from, to),
  chmod: (path, mode) => fs.chmodSync(path, mode),
  setTime: (path, mtime) => fs.utimesSync(path, new Date(mtime), new Date(mtime)),
  rename: (from, to) => fs.renameSync(from, to),
  replace: (from, to) => new Promise((resolve) => resolve(fs.renameSync(from, to))),
  remove: (path, options) =>
    unlessAbsent(() => {
      if (!fs.lstatSync(path).isDirectory()) fs.unlinkSync(path);
      else if (options?.recursive) fs.rmSync(path, { recursive: true });
      else fs.rmdirSync(path);
    }),
  unlink: (path) => fs.promises.unlink(path).catch(ignoreAbsent),
  async syncFolder(path) {
    if (os === "windows") return;
    const fd = fs.openSync(path, "r");
    await fsync(fd).finally(() => fs.closeSync(fd));
  },
  copyFiles: (jobs) => copyBatch(calls, jobs),
  thread() {
    const source = `import fs from "node:fs";
      import { parentPort } from "node:worker_threads";
      parentPort.on("message", ${handlerSource(`(${fileCalls})(fs)`, "parentPort.postMessage")});`;
    const worker = new Worker(new URL(`data:text/javascript,${encodeURIComponent(source)}`));
    const channel = threadChannel(
      (message) => worker.postMessage(message),
      () => worker.terminate(),
    );
    worker.on("message", channel.answer).on("error", channel.fail);
    return channel;
  },
  watch(path, onChange) {
    // A watcher that fails just stops reporting. That must not crash the embedding program.
    const watcher = fs.watch(path, onChange).on("error", () => {});
    return () => watcher.close();
  },
  watchFolders(paths, onChange) {
    const watchers: fs.FSWatcher[] = [];
    const close = () => watchers.forEach((watcher) => watcher.close());
    try {
      for (const path of paths) {
        const report = (_: string, name: string | null) =>
          onChange(name ? `${path}/${name}` : undefined);
        watchers.push(
          fs.watch(path, { persistent: false }, report).on("error", () => onChange(undefined)),
        );
      }
    } catch (error) {
      close();
      return Promise.reject(error);
    }
    return Promise.resolve(close);
  },

  hasOpen,
  holdPipe: (path) => holdPipe(fs, path),
  isRunning,
  spawn,
  kill,
};
