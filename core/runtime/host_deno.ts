import { ENDING_SIGNALS, type EndingSignal, type Host } from "./host.ts";

const windows = Deno.build.os === "windows";

const isGranted = (descriptor: Deno.PermissionDescriptor) =>
  Deno.permissions.querySync(descriptor).state === "granted";

function hasFlag(flag: string, isInstalled: (program: string) => boolean): boolean {
  const [, name, list] = /^--allow-(\w+)(?:=([^]*))?$/.exec(flag)!;
  // Deno has no query for this flag. If it were needed and missing, Weir would have failed already.
  if (name === "all") return true;
  const key = name === "run" ? "command" : name === "env" ? "variable" : "path";
  const scopes = list?.split(",");
  return (scopes ?? [undefined]).every((scope) =>
    isGranted({ name, [key]: scope } as Deno.PermissionDescriptor) ||
    name === "run" && scope !== undefined && !isInstalled(scope)
  );
}

function terminalSize(): { columns: number; rows: number } | undefined {
  const attached = [Deno.stdin, Deno.stdout, Deno.stderr].some((stream) => stream.isTerminal());
  return attached ? Deno.consoleSize() : undefined;
}

/** A read cannot be cancelled, so one that its reader left behind goes to the next reader. */
let nextInput: Promise<Uint8Array | undefined> | undefined;

async function readInput(): Promise<Uint8Array | undefined> {
  const buffer = new Uint8Array(1024);
  const length = await Deno.stdin.read(buffer).catch(() => null);
  return length ? buffer.subarray(0, length) : undefined;
}

export const host: Host = {
  args: Deno.args,
  version: `Deno ${Deno.version.deno}`,
  isMain: (module) => module.main === true,
  restart(permissions) {
    // For a local script Deno looks for its configuration beside the script. For a remote one it
    // looks in the current folder, which would let a project choose what runs.
    const config = Deno.mainModule.startsWith("file:") ? [] : ["--no-config"];
    const flags = ["--quiet", "--no-prompt", ...config, ...permissions];
    return [Deno.execPath(), "run", ...flags, Deno.mainModule];
  },
  lacks: (permissions, isInstalled) => permissions.filter((flag) => !hasFlag(flag, isInstalled)),
  preference(name) {
    if (name === "NO_COLOR") return Deno.noColor ? "1" : undefined;
    return isGranted({ name: "env", variable: name }) ? Deno.env.get(name) : undefined;
  },
  isTerminal: (stream) => Deno[stream].isTerminal(),
  columns: () => terminalSize()?.columns || undefined,
  rows: () => terminalSize()?.rows || undefined,
  onResize(handler) {
    Deno.addSignalListener("SIGWINCH", handler);
    return () => Deno.removeSignalListener("SIGWINCH", handler);
  },
  async write(stream, bytes) {
    for (let sent = 0; sent < bytes.length;) sent += await Deno[stream].write(bytes.subarray(sent));
  },
  readKeys(onKeys) {
    let reading = true;
    Deno.stdin.setRaw(true);
    (async () => {
      while (reading) {
        const bytes = await (nextInput ??= readInput());
        if (!reading) return;
        nextInput = undefined;
        onKeys(bytes);
        if (!bytes) return;
      }
    })();
    return () => {
      reading = false;
      try {
        Deno.stdin.setRaw(false);
      } catch {
        // A terminal that has hung up has no mode to restore.
      }
    };
  },
  onSignal(handler) {
    const signals = windows ? ["SIGINT"] : Object.keys(ENDING_SIGNALS);
    for (const signal of signals as EndingSignal[]) {
      Deno.addSignalListener(signal, () => handler(signal));
    }
  },
  async attach(argv, { cwd, env, signal, input }) {
    const { environmentWith } = await import("./deno_spawn.ts");
    const child = new Deno.Command(argv[0], {
      args: argv.slice(1),
      cwd,
      stdin: input ? "piped" : "inherit",
      ...environmentWith(env),
    }).spawn();
    if (input) new Blob([input.slice()]).stream().pipeTo(child.stdin).catch(() => {});
    const hangUp = () => child.kill(windows ? "SIGTERM" : "SIGHUP");
    signal.addEventListener("abort", hangUp);
    const status = await child.status.finally(() => signal.removeEventListener("abort", hangUp));
    return { code: status.code, signal: status.signal ?? undefined };
  },
  exit: (status) => Deno.exit(status),
};
