/**
 * How Weir's processes reach one another, with no network listener. A reachable process has a claim
 * in `peers/` of Weir's home, and watches a folder of the same name in `mail/` for slash commands.
 */
import { claim, liveClaims } from "./claims.ts";
import { errorCode } from "./errors.ts";
import { createFile, makePrivateFolder, namesIn, readText, replaceWith } from "./files.ts";
import type { Result } from "./result.ts";
import type { Runtime } from "./runtime/mod.ts";
import { join } from "./std/path.ts";
import { randomName } from "./text.ts";
import { sleep } from "./wait.ts";
import { watchFolder } from "./watch.ts";

/** Another Weir process of this user. */
export interface Peer {
  /** Its process id. */
  readonly pid: number;
  /** Runs a slash command there as the operator. Returns undefined if the process has ended or is too slow. */
  ask(line: string, timeoutMs?: number): Promise<Result | undefined>;
}

/** Answers other processes until the returned function is called. */
export function serve(
  runtime: Runtime,
  home: string,
  run: (line: string) => Promise<Result>,
): () => Promise<void> {
  const presence = claim(runtime, join(home, "peers"));
  const box = join(home, "mail", presence.name);
  const answering = new Set<Promise<unknown>>();
  const answer = async (name: string) => {
    const line = readText(runtime, join(box, name));
    runtime.remove(join(box, name));
    if (line !== undefined) {
      await post(runtime, join(box, `${name}.reply`), JSON.stringify(await run(line)));
    }
  };
  const collect = () => {
    for (const name of namesIn(runtime, box).filter((name) => name.endsWith(".ask"))) {
      // If the reply cannot be written, the asker times out and reports that.
      const work = answer(name).catch(() => {}).finally(() => answering.delete(work));
      answering.add(work);
    }
  };
  removeDeadMailboxes(runtime, home);
  makePrivateFolder(runtime, box);
  const stopWatching = watchFolder(runtime, box, collect);
  collect();
  return async () => {
    stopWatching();
    await Promise.all(answering);
    // A command may end the very call that kept this process alive. Its asker still needs the reply.
    const hasUnread = () => namesIn(runtime, box).some((name) => name.endsWith(".reply"));
    for (let tries = 0; tries < 50 && hasUnread(); tries++) await sleep(5);
    presence.release();
    runtime.remove(box, { recursive: true });
  };
}

/** Returns the reachable processes that are alive. */
export function findPeers(runtime: Runtime, home: string): Peer[] {
  return liveClaims(runtime, join(home, "peers")).map(({ name, pid }) => ({
    pid,
    async ask(line, timeoutMs = 3000) {
      const box = join(home, "mail", name);
      const question = join(box, `${randomName()}.ask`);
      try {
        await post(runtime, question, line);
      } catch (error) {
        if (errorCode(error) === "ENOENT") return undefined;
        throw error;
      }
      const deadline = performance.now() + timeoutMs;
      while (performance.now() < deadline && runtime.lstat(box)) {
        await sleep(2);
        const reply = readText(runtime, `${question}.reply`);
        if (reply === undefined) continue;
        runtime.remove(`${question}.reply`);
        return JSON.parse(reply);
      }
      runtime.remove(question);
    },
  }));
}

/** Writes a message so that its reader never sees half of it. */
function post(runtime: Runtime, path: string, text: string): Promise<void> {
  return replaceWith(runtime, path, (draft) => createFile(runtime, draft, text));
}

/** Removes the mail of dead processes. It lists the boxes first, because a claim is made before its box. */
function removeDeadMailboxes(runtime: Runtime, home: string): void {
  const boxes = namesIn(runtime, join(home, "mail"));
  const alive = liveClaims(runtime, join(home, "peers")).map(({ name }) => name);
  for (const box of boxes.filter((box) => !alive.includes(box))) {
    runtime.remove(join(home, "mail", box), { recursive: true });
  }
}
