/**
 * Reading a file that another program may have turned into a pipe or a device. Opening one of those
 * the usual way can block for ever, and only `node:fs` has the flag that prevents it.
 */
import type fs from "node:fs";

/** A file that is growing is read only as far as it reached when it was opened. */
export function readRegularFile(files: typeof fs, path: string, expected?: number): Uint8Array {
  return withOpenFile(files, path, (fd) =>
    readExactly(files, fd, expected) ??
      fill(files, fd, 0, new Uint8Array(sizeOfRegular(files, fd, path))));
}

/** Implements `Runtime.readInto`. */
export function readRegularInto(
  files: typeof fs,
  path: string,
  offset: number,
  buffer: Uint8Array,
): Uint8Array {
  return withOpenFile(files, path, (fd) => {
    sizeOfRegular(files, fd, path);
    return fill(files, fd, offset, buffer);
  });
}

function withOpenFile<T>(files: typeof fs, path: string, use: (fd: number) => T): T {
  const fd = files.openSync(path, files.constants.O_RDONLY | files.constants.O_NONBLOCK);
  try {
    return use(fd);
  } finally {
    files.closeSync(fd);
  }
}

function sizeOfRegular(files: typeof fs, fd: number, path: string): number {
  const stat = files.fstatSync(fd);
  if (stat.isFile()) return stat.size;
  const code = stat.isDirectory() ? "EISDIR" : "EFTYPE";
  throw Object.assign(new Error(`${path} is not a regular file`), { code });
}

/**
 * Returns the content if it has just this size. That spares `fstat`, which on Deno costs more than
 * the read. A pipe or a folder cannot be read at an offset.
 */
function readExactly(files: typeof fs, fd: number, size?: number): Uint8Array | undefined {
  if (!size) return undefined;
  try {
    const buffer = new Uint8Array(size + 1);
    return files.readSync(fd, buffer, 0, size + 1, 0) === size
      ? buffer.subarray(0, size)
      : undefined;
  } catch {
    return undefined;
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
