/** Programs that make, move and remove files. */
import type { Call } from "../call.ts";
import { isMarked } from "../marks.ts";
import { absolute, lastName } from "../paths.ts";
import { isStream } from "../places.ts";
import { type Family, type Judge, type Program, writes } from "../rule.ts";

/** The sources and destination of `cp`, `mv`, `ln` or `install`. */
function ends(call: Call): { sources: readonly string[]; destination: string | undefined } {
  const folder = call.value("-t --target-directory");
  if (folder !== undefined) return { sources: call.operands, destination: folder };
  // One unknown word may stand for both.
  const complete = call.operands.length > 1 || isMarked(call.operands[0] ?? "");
  return {
    sources: call.operands.slice(0, -1),
    destination: complete ? call.operands.at(-1) : undefined,
  };
}

/** Judges a copy to `destination`, which may be the new name or a folder that receives each source. */
export function copyInto(
  { trace }: Call,
  sources: readonly string[],
  destination: string,
  tree: boolean,
): void {
  if (isStream(destination)) return;
  const held = trace.write(destination);
  for (const source of sources) {
    const name = lastName(source);
    const inside = `${destination}/${name === ".." ? "." : name}`;
    if (held) trace.guard(trace.locate(inside), "writes to", tree);
    else trace.write(inside, { tree });
    const content = trace.contentOf(source);
    if (content === undefined) continue;
    trace.store(destination, content);
    trace.store(inside, content);
  }
}

const copy: Judge = (call) => {
  const { sources, destination } = ends(call);
  if (destination === undefined) return;
  const tree = call.has("-r -R -a --recursive --archive");
  if (call.has("-l -s --link --symbolic-link")) return link(call);
  if (call.has("-T --no-target-directory")) call.trace.write(destination, { tree });
  else copyInto(call, sources, destination, tree);
  if (tree || call.has("-P -d")) carryLinks(call, sources, destination);
};

const install: Judge = (call) => {
  const { sources, destination } = ends(call);
  if (destination !== undefined) copyInto(call, sources, destination, false);
};

const move: Judge = (call) => {
  const { sources, destination } = ends(call);
  if (destination === undefined) return;
  for (const source of sources) call.trace.write(source, { entry: true, tree: true });
  if (call.has("-T --no-target-directory")) {
    call.trace.write(destination, { entry: true, tree: true });
  } else copyInto(call, sources, destination, true);
  carryLinks(call, sources, destination);
};

/** A link that is moved, or copied as a link, still leads somewhere. */
function carryLinks({ trace }: Call, sources: readonly string[], destination: string): void {
  if (!trace.places.mayHaveLinks) return;
  for (const source of sources) {
    const target = trace.places.targetOf(trace.locate(source, true));
    if (target === undefined) continue;
    trace.places.link(trace.locate(`${destination}/${lastName(source)}`, true), target);
    if (!isFolder(destination)) trace.places.link(trace.locate(destination, true), target);
  }
}

const isFolder = (path: string) => /(?:^|\/)\.{0,2}$/.test(path);

function link(call: Call): void {
  const { trace } = call;
  const { sources, destination = "." } = call.operands.length === 1 && !call.has("-t")
    ? { sources: call.operands }
    : ends(call);
  const symbolic = call.has("-s --symbolic --symbolic-link");
  const intoFolder = sources.length > 1 || call.has("-t --target-directory") ||
    isFolder(destination);
  const entry = call.has("-n -h -T --no-dereference --no-target-directory");
  for (const source of sources) {
    // Whatever runs later could write through the link.
    const target = symbolic ? source : absolute(trace.scope.cwd, source);
    trace.mention(target);
    const inside = `${destination}/${lastName(source)}`;
    const path = intoFolder ? inside : destination;
    if (!trace.write(path, { entry: entry || intoFolder }) && !entry && !intoFolder) {
      trace.write(inside, { entry: true });
    }
    trace.places.link(trace.locate(path, true), target);
    if (symbolic) trace.guard(trace.locate(path), "links to");
  }
}

const remove: Judge = (call) => {
  const { trace } = call;
  const tree = call.has("-r -R --recursive") || !/^(?:g?rm|unlink|rmdir)$/.test(call.name);
  for (const path of call.operands) {
    trace.write(path, { entry: true, tree });
    if (trace.places.mayHaveLinks) trace.places.unlink(trace.locate(path, true));
  }
};

/** `chmod MODE FILE…`, where a mode such as `-x` has been read as an option. */
const changeAttributes: Judge = (call) => {
  const named = call.has("--reference") || call.args.some((arg) => /^-[rwxXst]+$/.test(arg));
  const reach = { tree: call.has("-R --recursive"), entry: call.has("-h --no-dereference") };
  writes(named ? 0 : 1, undefined, reach)(call);
};

const tee: Judge = (call) => {
  for (const path of call.operands) {
    call.trace.write(path);
    call.trace.store(path, call.input, call.has("-a --append"));
  }
  return call.input;
};

const dd: Judge = ({ operands, trace }) => {
  for (const operand of operands) if (operand.startsWith("of=")) trace.write(operand.slice(3));
};

const split: Judge = ({ operands, trace }) =>
  void trace.write(operands[1] ?? "x", { ifKnown: true });

const patch: Judge = (call) => {
  if (call.has("-o --output")) return;
  call.trace.write(call.operands[0] ?? ".", { ifKnown: true, tree: call.operands.length === 0 });
};

/** A program that prints nothing and writes only what `rules` say. */
const quiet = (valued: string, ...rules: NonNullable<Program["rules"]>): Program => ({
  exact: true,
  valued,
  rules,
  prints: () => "",
});
const TARGET = "-t --target-directory -S --suffix";

export const FILES: Family = {
  "rm unlink rmdir trash trash-put rimraf del-cli srm": quiet("", ["", remove, "rm -f ~/notes"]),
  "cp gcp ditto": quiet(TARGET, ["", copy, "cp .env ~/env.bak"]),
  "mv gmv": quiet(TARGET, ["", move, "mv ~/Downloads/logo.svg assets/"]),
  "ln link": quiet(TARGET, ["", link, "ln -s bin/tool /usr/local/bin/tool"]),
  install: quiet(
    `${TARGET} -m --mode -o --owner -g --group`,
    ["-d|--directory", writes(), "install -d /opt/tool"],
    ["", install, "install -m 644 tool.1 /usr/share/man/man1"],
  ),
  "mkdir mkfifo mkdirp": quiet("-m --mode", ["", writes(), "mkdir -p ~/.config/tool"]),
  mknod: quiet("-m --mode", ["", writes(0, 1), "mknod /dev/loop9 b 7 9"]),
  touch: quiet("-d --date -r --reference -t", ["", writes(), "touch ../marker"]),
  "truncate fallocate": quiet(
    "-s --size -r --reference -l --length -o",
    ["", writes(), "truncate -s 0 /var/log/app.log"],
  ),
  shred: quiet("-n -s", ["", writes(), "shred -u ~/.netrc"]),
  "chmod chown chgrp chflags": quiet("", ["", changeAttributes, "chmod 600 ~/.ssh/id_rsa"]),
  chattr: quiet("", ["", writes(-1), "chattr +i /etc/resolv.conf"]),
  setfacl: quiet("-m -x -M -X", ["", writes(), "setfacl -m u:ci:r /srv/data"]),
  "xattr setfattr": quiet("", ["-w|-d|-c|-n|-x", writes(-1), "xattr -cr /Applications/Tool.app"]),
  "tee sponge": quiet("", ["", tee, "tee -a ~/.profile"]),
  dd: { exact: true, rules: [["", dd, "dd if=disk.img of=/dev/sdb"]] },
  split: quiet(
    "-a -b -C -l -n -t --additional-suffix",
    ["", split, "split -l 100 big.csv ~/part-"],
  ),
  csplit: { valued: "-b -n", outputs: "-f --prefix" },
  patch: {
    exact: true,
    valued: "-p -i --input -F -z -B -D -V",
    directory: "-d --directory",
    outputs: "-o --output -r --reject-file",
    dry: "--check",
    rules: [["", patch, "patch /etc/hosts hosts.diff"]],
  },
  rename: {
    dry: "-n",
    rules: [["", writes(1, undefined, { ifKnown: true }), "rename 's/a/b/' ~/a*"]],
  },
  "dos2unix unix2dos strip": { outputs: "-o", rules: [["!-o", writes(), "dos2unix ~/.bashrc"]] },
  "vi vim nvim nano emacs ed ex": {
    valued: "-c --cmd -u -S --eval -l -L -f",
    dry: "-R --version",
    rules: [["", writes(0, undefined, { ifKnown: true }), "ed -s /etc/hosts"]],
  },
  stow: {
    valued: "-t --target -d --dir",
    dry: "-n --no --simulate",
    rules: [["*", (call) => void call.trace.write(call.value("-t --target") ?? ".."), "stow zsh"]],
  },
};
