import type fs from "node:fs";

/**
 * Reads a file that another program may have turned into a pipe or a device. Opening one of those
 * the usual way can block for ever, and only `node:fs` has the flag that prevents it.
 */
export function readRegularFile(
  files: typeof fs,
  path: string,
  offset = 0,
  length = Infinity,
): Uint8Array {
  const fd = files.openSync(path, files.constants.O_RDONLY | files.constants.O_NONBLOCK);
  try {
    const stat = files.fstatSync(fd);
    if (!stat.isFile()) {
      const code = stat.isDirectory() ? "EISDIR" : "EFTYPE";
      throw Object.assign(new Error(`${path} is not a regular file`), { code });
    }
    // A file that is growing is read only as far as it reached when it was opened.
    const bytes = new Uint8Array(Math.max(0, Math.min(length, stat.size - offset)));
    let filled = 0;
    while (filled < bytes.length) {
      const got = files.readSync(fd, bytes, filled, bytes.length - filled, offset + filled);
      if (got === 0) break;
      filled += got;
    }
    return bytes.subarray(0, filled);
  } finally {
    files.closeSync(fd);
  }
}
