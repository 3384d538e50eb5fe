import { Buffer } from "node:buffer";
import type { CellContext } from "../../core/cell.ts";
import { announceWait, type Claim, claim, liveClaims, withLock } from "../../core/claims.ts";
import { stopIfAborted, WeirError } from "../../core/errors.ts";
import { namesIn } from "../../core/files.ts";
import { resolveLinks } from "../../core/links.ts";
import { below } from "../../core/platform.ts";
import type { ExecRequest } from "../../core/process/exec.ts";
import { join } from "../../core/std/path.ts";
import { encode, quoted, randomName } from "../../core/text.ts";
import { unlessAborted } from "../../core/wait.ts";
import type { WslcEvents } from "./data.ts";
import { mountAdvice } from "./dialects.ts";
import { Engine, runtimeFailure } from "./engine.ts";
import {
  differences,
  LABEL,
  type Ours,
  type Plan,
  planFor,
  readLabels,
  runArguments,
} from "./plan.ts";
import type { Settings } from "./settings.ts";
import { isLocal, isNamed, volumesOf } from "./volumes.ts";

type Found = "absent" | "stopped" | "running";

/** A container that this process uses. */
export interface Sandbox {
  readonly name: string;
  readonly plan: Plan;
  /** Resolves once it runs, with how it was found. Unset when that must be found out again. */
  ready?: Promise<Found>;
  claim?: Claim;
}

/** Making a container may pull its image. */
const CREATE_MS = 15 * 60_000;

/**
 * Creates, stops and removes Weir's containers. Each process claims, in Weir's home, those that it
 * uses. The last process to leave a container stops or removes it.
 */
export class Sandboxes {
  readonly context: CellContext<WslcEvents>;
  readonly settings: Settings;
  #engine?: Promise<Engine>;
  #inUse = new Map<string, Sandbox>();
  #temporarySuffix = randomName(6);
  #closing = new AbortController();
  #recovery?: Promise<void>;
  #removals: Promise<void> = Promise.resolve();

  constructor(context: CellContext<WslcEvents>, settings: Settings) {
    this.context = context;
    this.settings = settings;
  }

  /** The CLI. A failure is not remembered, so installing it needs no restart. */
  engine(): Promise<Engine> {
    const how = { signal: this.#closing.signal };
    return this.#engine ??= Engine.open(this.context.runtime, this.settings.binary, how)
      .catch((error) => {
        this.#engine = undefined;
        throw error;
      });
  }

  /** Every container of ours, as the runtime has it now. */
  async ours(signal?: AbortSignal): Promise<Ours[]> {
    await this.idle();
    return await this.#inspect(signal);
  }

  /** Resolves when the containers of removed folders have gone too. */
  idle(): Promise<void> {
    return this.#removals;
  }

  /**
   * Starts to remove the containers that were made for a folder, such as a discarded stage. Other
   * processes' claims do not count, since nothing runs in a stage that has gone.
   */
  removeFor(folder: string): void {
    const { runtime } = this.context;
    const remove = async () => {
      // Asking wslc boots its virtual machine, so do not ask if this home never had a container.
      if (!runtime.lstat(this.#users)) return;
      const real = resolveLinks(runtime, folder);
      const isInside = (path: string) => below(runtime.os, real, path) !== undefined;
      for (const { id, name, needs } of await this.#inspect()) {
        if (!needs.some(isInside)) continue;
        this.#inUse.get(name)?.claim?.release();
        this.#inUse.delete(name);
        await (await this.engine()).must(`remove ${name}`, ["rm", "--force", id]);
      }
    };
    // A container that stays is removed with the other orphans, once its folder has been deleted.
    this.#removals = this.#removals.then(remove).catch(() => {});
  }

  async #inspect(signal?: AbortSignal): Promise<Ours[]> {
    return (await (await this.engine()).inspect(LABEL, { signal })).map(readLabels);
  }

  /** The container for a request, which need not exist yet. */
  async sandboxFor(request: Pick<ExecRequest, "mounts" | "network">): Promise<Sandbox> {
    await this.idle();
    const { sandbox, persistent, volumes } = this.settings;
    const plan = planFor(this.settings, volumesOf(this.context.runtime, volumes), request);
    const purpose = plan.dedicated ? [await digest(JSON.stringify(plan.shape))] : [];
    const owner = persistent ? await this.#homeDigest() : this.#temporarySuffix;
    const name = ["weir", sandbox, owner, ...purpose].join("-");
    if (!this.#inUse.has(name)) this.#inUse.set(name, { name, plan });
    return this.#inUse.get(name)!;
  }

  /** Makes or starts it, once for all who ask. One caller's signal ends only that caller's wait. */
  async start(sandbox: Sandbox, signal?: AbortSignal): Promise<Found> {
    stopIfAborted(signal);
    const ready = sandbox.ready ??= this.#bringUp(sandbox).catch((error) => {
      sandbox.ready = undefined;
      throw error;
    });
    const started = await unlessAborted(ready, signal);
    stopIfAborted(signal);
    return started!;
  }

  /** Removes one of ours, by its container's name or its sandbox's. Returns the container's name. */
  async remove(name: string, signal?: AbortSignal): Promise<string> {
    const ours = await this.ours(signal);
    const home = await this.#homeDigest();
    const own = await this.sandboxFor({});
    const meant = name === this.settings.sandbox ? own.name : `weir-${name}-${home}`;
    const found = ours.find((it) => it.name === name) ?? ours.find((it) => it.name === meant);
    if (!found) {
      const names = ours.map((it) => it.name).join(", ") || "none";
      const reason = `Weir made no container of that name. Its own are: ${names}`;
      throw new WeirError("usage", `Cannot remove ${quoted(name)}: ${reason}.`);
    }
    const mine = this.#inUse.get(found.name);
    const elsewhere = found.home !== home && found.state === "running";
    if (elsewhere || !await this.#retire(found.name, "remove", mine?.claim)) {
      throw new WeirError(
        "refused",
        `Cannot remove ${quoted(found.name)}: another Weir is using it. Close that one first.`,
      );
    }
    if (mine) mine.ready = undefined;
    return found.name;
  }

  /** After a crash, removes the temporary containers and stops the rest. Otherwise it does nothing. */
  recover(): Promise<void> {
    const { runtime } = this.context;
    const claims = namesIn(runtime, this.#users).length;
    if (claims === 0 || liveClaims(runtime, this.#users).length >= claims) return Promise.resolve();
    // Whatever fails here is tried again, and reported, with the first command.
    return this.#recovery = this.ours(this.#closing.signal)
      .then((ours) => this.#sweep(ours, true)).catch(() => {});
  }

  async close(): Promise<void> {
    await this.idle();
    this.#closing.abort();
    const sandboxes = [...this.#inUse.values()];
    await Promise.allSettled([this.#recovery, ...sandboxes.map(({ ready }) => ready)]);
    await Promise.all(sandboxes.map((sandbox) => this.#leave(sandbox)));
  }

  get #users(): string {
    return join(this.context.home, "wslc", "users");
  }

  #homeDigest(): Promise<string> {
    return digest(resolveLinks(this.context.runtime, this.context.home));
  }

  #locked<T>(work: () => T | Promise<T>): Promise<T> {
    const { runtime, home } = this.context;
    const onWait = announceWait(this.context, "the containers");
    return withLock(runtime, join(home, "wslc", "lock"), work, { onWait });
  }

  async #bringUp(sandbox: Sandbox): Promise<Found> {
    const { name, plan } = sandbox;
    const how = { signal: this.#closing.signal };
    const engine = await this.engine();
    await this.#recovery;
    sandbox.claim ??= await this.#locked(() => claim(this.context.runtime, this.#users, name));
    const ours = await this.ours(how.signal);
    await this.#sweep(ours, false);

    const found = ours.find((it) => it.name === name) ?? await this.#create(engine, sandbox);
    const changed = found ? differences(plan, found) : [];
    if (changed.length > 0) {
      const settings = changed.map(quoted).join(", ");
      throw new WeirError(
        "refused",
        `Cannot use the sandbox ${name}: it was made with another ${settings}. ` +
          `To lose its files and start afresh, remove it (wslc_remove, or "weir wslc rm ${name}"). ` +
          'To keep it, restore the settings or choose another "sandbox".',
      );
    }
    if (found?.state !== "running") {
      const hint = hintFor(engine, plan);
      if (found) await engine.must("start the sandbox", ["start", name], { ...how, hint });
      this.context.bus.emit("wslc:started", { name, image: plan.shape.image, created: !found });
    }
    return !found ? "absent" : found.state === "running" ? "running" : "stopped";
  }

  /** Creates the container. If another process did so first, returns that process's container. */
  async #create(engine: Engine, { name, plan }: Sandbox): Promise<Ours | undefined> {
    const { runtime } = this.context;
    const { signal } = this.#closing;
    for (const { source } of plan.mounts.filter(({ source }) => isLocal(runtime, source))) {
      // wslc would make the folder and mount that, so a mistake would pass unseen.
      const reason = engine.acrossWsl
        ? "wslc.exe takes Windows paths. Run Weir on Windows, or use podman or docker here"
        : !runtime.lstat(source) && "there is no such file or folder";
      if (reason) throw new WeirError("usage", `Cannot mount ${quoted(source)}: ${reason}.`);
    }
    const { sandbox, persistent } = this.settings;
    const about = { name, sandbox, persistent, home: await this.#homeDigest() };
    const args = runArguments(plan, about, engine.dialect, await engine.flags({ signal }));
    const { code, stdout, stderr } = await engine.run(args, { signal, timeoutMs: CREATE_MS });
    if (code === 0) return undefined;
    const found = (await this.ours(signal)).find((it) => it.name === name);
    if (found && this.#othersUse(name, this.#inUse.get(name)?.claim)) return found;
    // A container that never started has no files, and must not be mistaken for one worth keeping.
    if (found) await engine.run(["rm", "--force", found.id], { signal });
    throw runtimeFailure(
      "create the sandbox",
      code,
      stderr.trim() || stdout,
      hintFor(engine, plan),
    );
  }

  /** Removes this home's temporary containers, and those whose folders have been deleted. */
  async #sweep(ours: readonly Ours[], stopIdle: boolean): Promise<void> {
    const home = await this.#homeDigest();
    for (const { name, persistent, needs, state } of ours.filter((it) => it.home === home)) {
      const mine = this.#inUse.get(name);
      const orphan = this.#isOrphan(needs);
      // A container that cannot be removed must not block a command.
      if (orphan && mine) await this.#leave(mine);
      else if (orphan || !persistent) await this.#retire(name, "remove").catch(() => {});
      else if (stopIdle && state === "running") await this.#retire(name, "stop").catch(() => {});
    }
  }

  #isOrphan(needs: readonly string[]): boolean {
    try {
      return needs.some((path) => !this.context.runtime.lstat(path));
    } catch {
      return false;
    }
  }

  async #leave(sandbox: Sandbox): Promise<void> {
    const { name, plan, claim } = sandbox;
    this.#inUse.delete(name);
    if (!claim) return;
    const keep = this.settings.persistent && !this.#isOrphan(plan.needs);
    // It may never have been made. If it stays, the next sweep finds it by its labels.
    await this.#retire(name, keep ? "stop" : "remove", claim, true).catch(() => {});
  }

  #othersUse(name: string, own?: Claim): boolean {
    return liveClaims<string>(this.context.runtime, this.#users)
      .some((user) => user.data === name && user.name !== own?.name);
  }

  /** Stops or removes a container of ours, unless a claim other than `own` is on it. */
  #retire(name: string, how: "stop" | "remove", own?: Claim, release = false): Promise<boolean> {
    return this.#locked(async () => {
      try {
        if (this.#othersUse(name, own)) return false;
        const engine = await this.engine();
        // By its id, so that a stranger's container of the same name is never touched.
        const found = (await engine.list(LABEL)).find((it) => it.name === name);
        const args = how === "stop" ? ["stop", "-t", "2"] : ["rm", "--force"];
        if (found) await engine.must(`${how} ${name}`, [...args, found.id]);
        return true;
      } finally {
        // Under the lock, or two processes that leave together would each see the other as a user.
        if (release) own?.release();
      }
    });
  }
}

function hintFor(engine: Engine, { mounts }: Plan): string | undefined {
  return mounts.every(({ source }) => isNamed(source)) ? undefined : mountAdvice(engine.version);
}

async function digest(text: string): Promise<string> {
  const bytes = encode(text) as Uint8Array<ArrayBuffer>;
  return Buffer.from(await crypto.subtle.digest("SHA-256", bytes)).toString("hex", 0, 4);
}
