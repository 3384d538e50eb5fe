/**
 * Watches folders on Linux without `Deno.watchFs`. That opens every path that it reports, so one
 * `mkfifo` in a watched folder would block it for ever. Here a second Deno process calls inotify.
 */
import { basename } from "../std/path.ts";

/**
 * Reads a line of JSON with the folders. It prints `[]` once they are watched, and then a line of
 * changed paths for each batch of events, with null for an overflow. It exits when its input closes.
 */
const WATCHER = String.raw`
const libc = Deno.dlopen("libc.so.6", {
  inotify_init1: { parameters: ["i32"], result: "i32" },
  inotify_add_watch: { parameters: ["i32", "buffer", "u32"], result: "i32" },
  read: { parameters: ["i32", "buffer", "usize"], result: "isize", nonblocking: true },
}).symbols;
const input = Deno.stdin.readable.pipeThrough(new TextDecoderStream()).getReader();
let line = "";
while (!line.endsWith("\n")) line += (await input.read()).value ?? Deno.exit(1);
input.read().then(() => Deno.exit(0));

// Every kind of write, in a folder that is not a link.
const MASK = 0xfce | 0x3000000;
const inotify = libc.inotify_init1(0);
const folders = new Map();
for (const folder of JSON.parse(line)) {
  const watch = libc.inotify_add_watch(inotify, new TextEncoder().encode(folder + "\0"), MASK);
  if (watch < 0) Deno.exit(1);
  folders.set(watch, folder);
}
console.log("[]");

const bytes = new Uint8Array(65536);
const view = new DataView(bytes.buffer);
for (;;) {
  const end = Number(await libc.read(inotify, bytes, BigInt(bytes.length)));
  if (end <= 0) Deno.exit(1);
  const paths = [];
  for (let at = 0, next; at < end; at = next) {
    next = at + 16 + view.getUint32(at + 12, true);
    const folder = folders.get(view.getInt32(at, true)) ?? null;
    const [name] = new TextDecoder().decode(bytes.subarray(at + 16, next)).split("\0");
    paths.push(folder && name ? folder + "/" + name : folder);
  }
  console.log(JSON.stringify(paths));
}`;

export async function watchFolders(
  paths: readonly string[],
  onChange: (path: string | undefined) => void,
): Promise<() => void> {
  const deno = Deno.execPath();
  // A compiled program is no Deno to run a script with, and a user is never asked for this permission.
  const mayRun = Deno.permissions.querySync({ name: "run", command: deno }).state === "granted";
  if (Deno.build.os !== "linux" || basename(deno) !== "deno" || !mayRun) {
    throw new Error("there is no way to watch folders");
  }
  const script = `data:text/javascript,${encodeURIComponent(WATCHER)}`;
  const child = new Deno.Command(deno, {
    args: ["run", "--quiet", "--no-config", "--no-npm", "--allow-ffi", script],
    cwd: "/",
    stdin: "piped",
    stdout: "piped",
    stderr: "null",
  }).spawn();
  const input = child.stdin.getWriter();
  const stop = () => void input.close().catch(() => {});

  const ready = Promise.withResolvers<void>();
  async function report(): Promise<void> {
    await input.write(new TextEncoder().encode(`${JSON.stringify(paths)}\n`));
    const decoder = new TextDecoder();
    let rest = "";
    for await (const bytes of child.stdout) {
      const lines = (rest + decoder.decode(bytes, { stream: true })).split("\n");
      rest = lines.pop()!;
      ready.resolve();
      for (const path of lines.flatMap((line) => JSON.parse(line))) onChange(path ?? undefined);
    }
  }
  report().catch(() => {}).finally(() => {
    stop();
    ready.reject(new Error("the watcher has ended"));
    onChange(undefined);
  });
  await ready.promise;
  child.unref();
  return stop;
}
