/**
 * Reading a file that another program may have turned into a pipe or a device. Opening one of those
 * the usual way can block for ever, and only `node:fs` has the flag that prevents it.
 */
import type fs from "node:fs";

/** A file that is growing is read only as far as it reached when it was opened. */
export function readRegularFile(files: typeof fs, path: string): Uint8Array {
  return withRegularFile(files, path, (fd, size) => fill(files, fd, 0, new Uint8Array(size)));
}

/** Implements `Runtime.readInto`. */
export function readRegularInto(
  files: typeof fs,
  path: string,
  offset: number,
  buffer: Uint8Array,
): Uint8Array {
  return withRegularFile(files, path, (fd) => fill(files, fd, offset, buffer));
}

function withRegularFile<T>(
  files: typeof fs,
  path: string,
  use: (fd: number, size: number) => T,
): T {
  const fd = files.openSync(path, files.constants.O_RDONLY | files.constants.O_NONBLOCK);
  try {
    const stat = files.fstatSync(fd);
    if (stat.isFile()) return use(fd, stat.size);
    const code = stat.isDirectory() ? "EISDIR" : "EFTYPE";
    throw Object.assign(new Error(`${path} is not a regular file`), { code });
  } finally {
    files.closeSync(fd);
  }
}

function fill(files: typeof fs, fd: number, offset: number, buffer: Uint8Array): Uint8Array {
  let filled = 0;
  while (filled < buffer.length) {
    const got = files.readSync(fd, buffer, filled, buffer.length - filled, offset + filled);
    if (got === 0) break;
    filled += got;
  }
  return buffer.subarray(0, filled);
}
