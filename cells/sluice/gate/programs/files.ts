/** Programs that make, move and remove files. */
import type { Call } from "../call.ts";
import { hasPlaceholder } from "../placeholders.ts";
import { baseName } from "../paths.ts";
import { isStream } from "../file_model.ts";
import { type Family, type Judge, type Program, writes } from "../rule.ts";

/** Returns the sources and the destination of `cp`, `mv`, `ln` or `install`. */
function sourcesAndDestination(
  call: Call,
): { sources: readonly string[]; destination: string | undefined } {
  const folder = call.value("-t --target-directory");
  if (folder !== undefined) return { sources: call.operands, destination: folder };
  // One unknown word may expand to both.
  const complete = call.operands.length > 1 || hasPlaceholder(call.operands[0] ?? "");
  return {
    sources: call.operands.slice(0, -1),
    destination: complete ? call.operands.at(-1) : undefined,
  };
}

/**
 * Judges a copy to `destination`, which may be the new name or a folder that receives each source.
 */
export function copyInto(
  { analysis }: Call,
  sources: readonly string[],
  destination: string,
  tree: boolean,
): void {
  if (isStream(analysis.posix(destination))) return;
  const held = analysis.write(destination);
  for (const source of sources) {
    const name = baseName(analysis.posix(source));
    const inside = `${destination}/${name === ".." ? "." : name}`;
    if (held) analysis.checkProtected(analysis.resolve(inside), "writes to", tree);
    else analysis.write(inside, { tree });
    const content = analysis.contentOf(source);
    if (content === undefined) continue;
    analysis.setContent(destination, content);
    analysis.setContent(inside, content);
  }
}

const copy: Judge = (call) => {
  const { sources, destination } = sourcesAndDestination(call);
  if (destination === undefined) return;
  const tree = call.has("-r -R -a --recursive --archive");
  if (call.has("-l -s --link --symbolic-link")) return link(call);
  if (call.has("-T --no-target-directory")) call.analysis.write(destination, { tree });
  else copyInto(call, sources, destination, tree);
  if (tree || call.has("-P -d")) carryLinks(call, sources, destination);
};

const install: Judge = (call) => {
  const { sources, destination } = sourcesAndDestination(call);
  if (destination !== undefined) copyInto(call, sources, destination, false);
};

/**
 * Judges a move to `destination`, which may be the new name or a folder that receives each source.
 */
export function moveInto(call: Call, sources: readonly string[], destination: string): void {
  for (const source of sources) call.analysis.write(source, { entry: true, tree: true });
  if (call.has("-T --no-target-directory")) {
    call.analysis.write(destination, { entry: true, tree: true });
  } else copyInto(call, sources, destination, true);
  carryLinks(call, sources, destination);
}

const move: Judge = (call) => {
  const { sources, destination } = sourcesAndDestination(call);
  if (destination !== undefined) moveInto(call, sources, destination);
};

/** Records the new place of each link that is moved, or copied as a link. */
function carryLinks({ analysis }: Call, sources: readonly string[], destination: string): void {
  if (!analysis.files.mayHaveLinks) return;
  for (const source of sources) {
    const target = analysis.files.targetOf(analysis.resolve(source, true));
    if (target === undefined) continue;
    analysis.files.link(
      analysis.resolve(`${destination}/${baseName(analysis.posix(source))}`, true),
      target,
    );
    if (!isFolder(destination)) analysis.files.link(analysis.resolve(destination, true), target);
  }
}

const isFolder = (path: string) => /(?:^|[\\/])\.{0,2}$/.test(path);

function link(call: Call): void {
  const { analysis } = call;
  const { sources, destination = "." } = call.operands.length === 1 && !call.has("-t")
    ? { sources: call.operands }
    : sourcesAndDestination(call);
  const symbolic = call.has("-s --symbolic --symbolic-link");
  const intoFolder = sources.length > 1 || call.has("-t --target-directory") ||
    isFolder(destination);
  const entry = call.has("-n -h -T --no-dereference --no-target-directory");
  for (const source of sources) {
    // Whatever runs later could write through the link.
    const target = symbolic ? analysis.posix(source) : analysis.absolute(source);
    analysis.checkArgument(target);
    const inside = `${destination}/${baseName(analysis.posix(source))}`;
    const path = intoFolder ? inside : destination;
    if (!analysis.write(path, { entry: entry || intoFolder }) && !entry && !intoFolder) {
      analysis.write(inside, { entry: true });
    }
    analysis.files.link(analysis.resolve(path, true), target);
    if (symbolic) analysis.checkProtected(analysis.resolve(path), "links to");
  }
}

/** Judges the removal of `paths`. With `tree`, folders are removed with their content. */
export function removePaths({ analysis }: Call, paths: readonly string[], tree: boolean): void {
  for (const path of paths) {
    analysis.write(path, { entry: true, tree });
    if (analysis.files.mayHaveLinks) analysis.files.unlink(analysis.resolve(path, true));
  }
}

const remove: Judge = (call) => {
  const tree = call.has("-r -R --recursive") || !/^(?:rm|unlink|rmdir)$/.test(call.name);
  removePaths(call, call.operands, tree);
};

/** Judges a new link at `path` that leads to `target`. */
export function makeLink({ analysis }: Call, path: string, target: string): void {
  analysis.write(path, { entry: true });
  analysis.files.link(analysis.resolve(path, true), analysis.posix(target));
  analysis.checkProtected(analysis.resolve(path), "links to");
}

/** Judges `chmod MODE FILE…`. A mode such as `-x` has been parsed as an option. */
const changeAttributes: Judge = (call) => {
  const named = call.has("--reference") || call.args.some((arg) => /^-[rwxXst]+$/.test(arg));
  const options = { tree: call.has("-R --recursive"), entry: call.has("-h --no-dereference") };
  writes(named ? 0 : 1, undefined, options)(call);
};

const tee: Judge = (call) => {
  for (const path of call.operands) {
    call.analysis.write(path);
    call.analysis.setContent(path, call.input, call.has("-a --append"));
  }
  return call.input;
};

const dd: Judge = ({ operands, analysis }) => {
  for (const operand of operands) if (operand.startsWith("of=")) analysis.write(operand.slice(3));
};

const split: Judge = ({ operands, analysis }) =>
  void analysis.write(operands[1] ?? "x", { ifKnown: true });

const patch: Judge = (call) => {
  if (call.has("-o --output")) return;
  call.analysis.write(call.operands[0] ?? ".", { ifKnown: true, tree: call.operands.length === 0 });
};

/** Describes a program that prints nothing, and writes only what `rules` say. */
const quiet = (takesValue: string, ...rules: NonNullable<Program["rules"]>): Program => ({
  fullyKnown: true,
  takesValue,
  rules,
  prints: () => "",
});
const TARGET = "-t --target-directory -S --suffix";

export const FILES: Family = {
  "rm unlink rmdir trash trash-put rimraf del-cli srm": quiet("", ["", remove, "rm -f ~/notes"]),
  "cp ditto": quiet(TARGET, ["", copy, "cp .env ~/env.bak"]),
  mv: quiet(TARGET, ["", move, "mv ~/Downloads/logo.svg assets/"]),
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
  dd: { fullyKnown: true, rules: [["", dd, "dd if=disk.img of=/dev/sdb"]] },
  split: quiet(
    "-a -b -C -l -n -t --additional-suffix",
    ["", split, "split -l 100 big.csv ~/part-"],
  ),
  csplit: { takesValue: "-b -n", outputs: "-f --prefix" },
  patch: {
    fullyKnown: true,
    takesValue: "-p -i --input -F -z -B -D -V",
    directory: "-d --directory",
    outputs: "-o --output -r --reject-file",
    dryRun: "--check",
    rules: [["", patch, "patch /etc/hosts hosts.diff"]],
  },
  rename: {
    dryRun: "-n",
    rules: [["", writes(1, undefined, { ifKnown: true }), "rename 's/a/b/' ~/a*"]],
  },
  "dos2unix unix2dos strip": { outputs: "-o", rules: [["!-o", writes(), "dos2unix ~/.bashrc"]] },
  "vi vim nvim nano emacs ed ex": {
    takesValue: "-c --cmd -u -S --eval -l -L -f",
    dryRun: "-R",
    rules: [["", writes(0, undefined, { ifKnown: true }), "ed -s /etc/hosts"]],
  },
  stow: {
    takesValue: "-t --target -d --dir",
    dryRun: "-n --no --simulate",
    rules: [[
      "*",
      (call) => void call.analysis.write(call.value("-t --target") ?? ".."),
      "stow zsh",
    ]],
  },
};
