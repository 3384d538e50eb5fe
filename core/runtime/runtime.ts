/** The operating systems that Weir tells apart. Any other counts as `linux`. */
export type Os = "linux" | "darwin" | "windows";

/** What `lstat` finds. Times are cut to what both runtimes report, so that they can share a stage. */
export interface Stat {
  /** `special` is a socket, a pipe or a device. */
  type: "file" | "folder" | "link" | "special";
  /** Permission bits. */
  mode: number;
  /** In bytes. */
  size: number;
  /** In whole milliseconds. */
  mtime: number;
  /** In whole seconds. */
  ctime: number;
  /** The inode's number. */
  ino: number;
  /** How many names the file has. */
  links?: number;
}

/** An open file. */
export interface OpenFile {
  /** Reads `length` bytes, or fewer at the end of the file. */
  read(offset: number, length: number): Uint8Array;
  /** Writes all of `bytes` at the end. */
  append(bytes: Uint8Array): void;
  /** Resolves once what was written would survive a power cut. */
  sync(): Promise<void>;
  /** Closes the file. */
  close(): void;
}

/** A symbolic link to make. */
export interface NewLink {
  /** Where the link will be. */
  path: string;
  /** What it will hold. */
  target: string;
  /** Whether it leads to a folder, which only Windows needs to know. */
  toFolder?: boolean;
}

/** One file to copy, with its mode and mtime. */
export interface CopyJob {
  /** The source. */
  from: string;
  /** The copy, which does not exist yet. */
  to: string;
  /** The source's size when it was last seen. */
  size: number;
  /** The copy's permission bits. */
  mode: number;
  /** The copy's mtime, in milliseconds. */
  mtime: number;
  /** Whether the caller wants the bytes too. */
  keep: boolean;
}

/** The results of a batch of copies. */
export interface CopyBatch {
  /** For each job, the copy's state or the error. */
  results: (Stat | { code?: string; message: string })[];
  /** The bytes of the `keep` jobs that succeeded, end to end. */
  kept: Uint8Array;
}

/** Another thread for file work. */
export interface FileThread {
  /** Like `Runtime.copyFiles`. Batches are answered in order. */
  copyFiles(jobs: CopyJob[]): Promise<CopyBatch>;
  /**
   * For each path below `root`, a number that changes when its `Stat` does, or 0 when there is none.
   * `into` is shared memory, in which they appear one by one, from the last to the first.
   */
  stamps(root: string, paths: readonly string[], into?: Float64Array): Promise<Float64Array>;
  /** Ends the thread. */
  close(): void;
}

/** Variables to add to the inherited environment. `undefined` removes one. */
export type Environment = Record<string, string | undefined>;

/** Where a program starts. */
export interface SpawnOptions {
  /** Its directory. */
  cwd?: string;
  /** Changes to its environment. */
  env?: Environment;
  /** Keeps it in this process's group, so that Ctrl-C reaches it too. It then starts a little sooner. */
  sharesGroup?: boolean;
}

/** How a program ended. */
export interface Exit {
  /** Its status, or 128 plus the signal's number. */
  code: number;
  /** The signal that ended it. */
  signal?: string;
}

/** A program that leads a process group of its own, with stdin closed. */
export interface Child {
  /** Also the id of its group. */
  pid: number;
  /** Sends both streams to `sink`, waiting for it after each chunk. Resolves when both have closed. */
  read(sink: (bytes: Uint8Array, stream: Stream) => void | Promise<void>): Promise<void>;
  /** Closes both streams, though something may still hold their other ends. */
  stopReading(): void;
  /** Kills the program itself. Unlike a signal to its group, this needs no permission. */
  kill(): void;
  /** Resolves when the program itself has ended. */
  exited: Promise<Exit>;
}

/** An output stream. */
export type Stream = "stdout" | "stderr";

/** A set of Windows processes. All that a member starts is a member too, even after its parent has ended. */
export interface JobObject {
  /** Adds a running process. Returns false if Windows refuses. */
  add(pid: number): boolean;
  /** How many members are running. */
  count(): number;
  /** Ends every member. */
  terminate(): void;
  /** Ends every member, and frees the object. Windows does the same when this process dies. */
  close(): void;
}

/**
 * Everything that Weir needs from Deno or Node. File calls are synchronous, which is several times faster for
 * small files. They throw the system's error, with its `code`.
 */
export interface Runtime {
  /** Which runtime this is. */
  readonly name: "deno" | "node";
  /** The operating system. */
  readonly os: Os;
  /** This process's id. */
  readonly pid: number;
  /** How many threads can run at once. */
  readonly cores: number;
  /** The current folder. */
  cwd(): string;
  /** One environment variable. */
  env(name: string): string | undefined;
  /** Every environment variable. */
  environment(): Record<string, string>;

  /** Returns a path's state without following a final link, or undefined if it does not exist. */
  lstat(path: string): Stat | undefined;
  /** The names in a folder. */
  list(path: string): string[];
  /**
   * Reads a whole file. With `regular`, a pipe or a device throws `EFTYPE` and cannot block. `size`
   * is the size that it is likely to have, which makes the read quicker.
   */
  read(path: string, options?: { regular?: boolean; size?: number }): Uint8Array;
  /** Fills `buffer` from a regular file, and returns the part that was filled. Like `regular`, it cannot block. */
  readInto?(path: string, offset: number, buffer: Uint8Array): Uint8Array;
  /** A link's target. */
  readLink(path: string): string;
  /** Resolves every link in a path. Returns undefined if it does not exist. */
  realPath(path: string): string | undefined;
  /** Opens a file. `create` refuses one that exists, and sets exactly `mode`. New files are private by default. */
  open(path: string, how: "read" | "create" | "append", mode?: number): OpenFile;
  /** Makes one folder, or with `recursive` every missing one. `mode` is subject to the umask. */
  makeFolder(path: string, options?: { recursive?: boolean; mode?: number }): void;
  /** Makes symbolic links. `copying` says that they lie in a copy of a folder, which may be quicker. */
  makeLinks(
    links: readonly NewLink[],
    copying?: { from: string; to: string },
  ): void;
  /** Gives a file a second name. Throws `EEXIST` if that name is taken. */
  hardLink?(from: string, to: string): void;
  /** Sets permission bits. On Windows that sets or clears the read-only attribute. */
  chmod(path: string, mode: number): void;
  /** Sets a file's modification time, in milliseconds. */
  setTime(path: string, mtime: number): void;
  /** Renames, replacing a file or link at `to`. */
  rename(from: string, to: string): void;
  /** Like `rename`, for a file that other programs may use. It renames at once, so that a check made just before still holds. */
  replace(from: string, to: string): Promise<void>;
  /** Removes a file, a link or an empty folder, or with `recursive` a tree. It follows no link, and a missing path is no error. */
  remove(path: string, options?: { recursive?: boolean }): void;
  /** Like `remove` for one file, but asynchronous, so that many can wait for the disk at once. */
  unlink?(path: string): Promise<void>;
  /** Resolves once a folder's entries would survive a power cut. */
  syncFolder(path: string): Promise<void>;
  /** Copies files on this thread. */
  copyFiles(jobs: CopyJob[]): CopyBatch;
  /** Starts a thread for file work. */
  thread(): FileThread;
  /** Calls back when a folder's entries change, until the returned function is called. On Deno, a named pipe in it blocks. */
  watch(path: string, onChange: () => void): () => void;
  /**
   * Reports the path of each entry that changes in these folders, in order, until the returned
   * function is called. `undefined` means that events were lost. It opens none of them, and does not keep the process alive.
   */
  watchFolders?(
    paths: readonly string[],
    onChange: (path: string | undefined) => void,
  ): Promise<() => void>;

  /** Marks a file as held until the returned function is called or the process dies. Node cannot. */
  hold?(path: string): () => void;
  /**
   * Keeps a named pipe open for writing, until the returned function is called or the process dies.
   * Returns undefined if no process is reading the pipe.
   */
  holdPipe?(path: string): (() => void) | undefined;
  /** Whether some process holds the file. */
  isHeld?(path: string): boolean;
  /** Whether a process has a file of this name open. Undefined when the system does not show it. */
  hasOpen?(pid: number, name: string): boolean | undefined;
  /** Whether a process with this id, started no later than `since` (milliseconds), is running. */
  isRunning(pid: number, since: number): boolean;
  /** Starts a program without a shell. Rejects when it cannot be started. */
  spawn(argv: readonly string[], options?: SpawnOptions): Promise<Child>;
  /** Signals a process, or the group of a negative id. Returns false if there is none. Signal 0 only checks that. */
  kill(pid: number, signal: "SIGTERM" | "SIGKILL" | 0): boolean;
  /** On Windows, makes an empty job object. Undefined if this process cannot call Windows directly. */
  jobObject?(): Promise<JobObject | undefined>;
}
