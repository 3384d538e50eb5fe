/** Version control systems, and the clients of the sites that host repositories. */
import type { Call } from "../call.ts";
import { ANY, DOWNLOADED, startsUnknown, SUBPATH, wordsOf } from "../placeholders.ts";
import { type Family, type Judge, runs, writes } from "../rule.ts";
import { lines } from "./readers.ts";
import { runsLinesOf } from "./runners.ts";

/** Judges a change to the repository, which options and variables may place elsewhere. */
const changesRepository: Judge = (call) => {
  const { analysis } = call;
  const named = [
    call.value("--git-dir") ?? analysis.scope.exported("GIT_DIR"),
    call.value("--work-tree") ?? analysis.scope.exported("GIT_WORK_TREE"),
  ];
  for (const folder of named) if (folder) analysis.write(folder, { tree: true });
  if (!named[0]) analysis.write(".", { tree: true });
};

/**
 * Makes an effect that creates the folder named by operand `index`, or else one in the current
 * folder.
 */
const makesFolder = (index: number): Judge => ({ operands, analysis }) => {
  analysis.write(operands[index] ?? ".");
};

const configure: Judge = (call) => {
  const { analysis } = call;
  const [key, value] = call.operands.slice(-2);
  if (/^alias\./i.test(key)) analysis.scope.set(settingKey(key), [value]);
  const file = call.has("-f") ? call.args[call.args.indexOf("-f") + 1] : call.value("--file");
  if (file !== undefined) analysis.write(file);
  else if (call.has("--system")) analysis.write("/etc/gitconfig");
  else if (!call.has("--global")) changesRepository(call);
  else {analysis.write(
      analysis.scope.exported("GIT_CONFIG_GLOBAL") ?? analysis.expandHome("~/.gitconfig"),
    );}
};

/** Whether a push could overwrite or delete commits on the remote. */
function mayForce({ args, options, operands }: Call): boolean {
  // git accepts any unambiguous start of a long option.
  const forces = /^(?:-[fd]|--(?:for|mi|de|pru).*)$/;
  const configuresPush = args.some((arg) => /^remote\..*\.(?:push|mirror)\b/i.test(arg));
  return configuresPush || options.some(({ name }) => forces.test(name)) ||
    operands.some((operand) => /^[+:]/.test(operand) || startsUnknown(operand));
}

/** A push to a repository in a writable folder is only a write, and publishes nothing. */
const push: Judge = (call) => {
  const { operands: [, remote = ""], analysis } = call;
  const local = /^\.{0,2}(?:\/|$)/.test(remote) && remote !== "";
  if (local && analysis.files.isWritable(analysis.resolve(remote))) {
    analysis.write(remote, { tree: true });
  } else analysis.hold("publish", { alwaysAsk: mayForce(call) });
};

const publishes: Judge = (call) => call.analysis.hold("publish", { alwaysAsk: mayForce(call) });

const foreach: Judge = ({ args, analysis }) => {
  const line = args.slice(args.indexOf("foreach") + 1).join(" ");
  return analysis.shell.spawn(line.replace(/^(?:--\w+ )+/, ""), "");
};

const FILTERS = "--tree-filter --index-filter --msg-filter --env-filter --commit-filter";

const rewritesHistory: Judge = (call) => {
  changesRepository(call);
  runsLinesOf(`-x --exec ${FILTERS}`)(call);
};

function gitOutput(call: Call): string {
  const { scope, files, where } = call.analysis;
  const [verb] = call.operands;
  if (call.has("--show-toplevel")) {
    return lines([files.inWorkspace(call.analysis.resolve(".")) ? where.workspace : scope.cwd]);
  }
  const printsAnything = /^(?:config|remote|show|cat-file|worktree|var)$/.test(verb ?? "var");
  return lines([printsAnything ? ANY : SUBPATH]);
}

function isMutation(call: Call): boolean {
  if (call.operands[1] === "graphql") return call.args.some((arg) => /\bmutation\b/.test(arg));
  const method = call.value("-X --method")?.toUpperCase();
  return method
    ? method !== "GET" && method !== "HEAD"
    : call.has("-f -F --field --raw-field --input");
}

const api: Judge = (call) => {
  if (isMutation(call)) {
    call.analysis.hold("network-write", { target: call.value("-X --method")?.toUpperCase() });
  }
  return lines([DOWNLOADED]);
};

/** The key in `Scope` of a setting that the line has made with `git config`. */
const settingKey = (name: string) => `git ${name.toLowerCase()}`;

/** Returns the definition that the line gives the alias `name`, if any. */
function aliasOf(name: string, { args, analysis: { scope } }: Call): string | undefined {
  const key = `alias.${name.toLowerCase()}`;
  const settings = args.filter((_, index) => args[index - 1] === "-c");
  for (let index = 0, found; (found = scope.exported(`GIT_CONFIG_KEY_${index}`)); index++) {
    settings.unshift(`${found}=${scope.exported(`GIT_CONFIG_VALUE_${index}`)}`);
  }
  const setting = settings.findLast((each) => each.toLowerCase().startsWith(`${key}=`));
  return setting?.slice(key.length + 1) ?? scope.get(settingKey(key));
}

/** Judges a subcommand that has no rule: an alias that the line defines, or else a change. */
const otherSubcommand: Judge = (call) => {
  const { args, operands: [name], analysis } = call;
  const alias = aliasOf(name, call);
  if (alias === undefined) return changesRepository(call);
  const at = args.findIndex((arg, index) => arg === name && !/^-[cC]$/.test(args[index - 1]));
  const rest = args.slice(at + 1);
  if (alias[0] === "!") return analysis.shell.spawn(`${alias.slice(1)} "$@"`, "", [name, ...rest]);
  const words = wordsOf(alias.replace(/["']/g, ""));
  // git ignores an alias that has the name of a built-in subcommand.
  if (words[0] === name) return changesRepository(call);
  // The folder of `-C` is already the current one.
  const leading = args.slice(0, at).filter((arg, index) =>
    arg !== "-C" && args[index - 1] !== "-C"
  );
  return call.run([call.path, ...leading, ...words, ...rest]);
};

const READS = "status|log|diff|diff-*|difftool|show|show-*|blame|annotate|grep|ls-*|rev-*|" +
  "cat-file|describe|shortlog|name-rev|merge-base|for-each-ref|count-objects|check-*|verify-*|" +
  "whatchanged|cherry|range-diff|fsck|help|version|var|archive|merge-tree|request-pull|patch-id|" +
  "fast-export|stripspace|get-tar-commit-id|pack-redundant|last-modified|repo|column";

export const VERSION_CONTROL: Family = {
  git: {
    leading: "-c --git-dir --work-tree --namespace --config-env",
    directory: "-C",
    takesValue: "-m --message -F -b -B --branch --depth --file --origin --reference --filter -j " +
      "--jobs -c --config --template --initial-branch --exec --contains --merged --no-merged " +
      "--points-at --sort --format --author --date --grep --type --default --reason -o --prefix " +
      `--no-contains --ref --since --until ${FILTERS}`,
    outputs: "--output --output-directory --separate-git-dir",
    prints: gitOutput,
    rules: [
      ["push -n|-h", "pass", "git push -n origin main"],
      ["push", push, "git push --tags"],
      ["send-pack", push, "git send-pack origin main"],
      ["send-email|imap-send|review", "publish", "git send-email fix.patch"],
      ["town sync|propose|ship", "publish", "git town ship"],
      [
        "subtree|lfs|svn|p4 push|dcommit|submit",
        "publish",
        "git subtree push -P dist origin pages",
      ],
      ["flow * publish", "publish", "git flow feature publish login"],
      ["lfs install|uninstall !--local", "~/.gitconfig", "git lfs install"],
      ["maintenance start|stop|register|unregister", "system", "git maintenance start"],
      ["config --get*|-l|--list", "pass", "git config --global --get user.name"],
      ["config * * $ -f !--unset*", "pass", "git config -f ~/.gitconfig user.name"],
      ["config get|list", "pass", "git config get --global user.name"],
      ["config * $ !--unset*|--remove-section", "pass", "git config --global user.name"],
      ["config", configure, "git config --global pull.rebase true"],
      ["clone", makesFolder(2), "git clone https://example.org/lib.git ~/lib"],
      ["init", makesFolder(1), "git init ../scratch"],
      ["worktree add|remove", makesFolder(2), "git worktree add -b fix ../fix"],
      ["worktree move", writes(2), "git worktree move wt ../wt"],
      ["bundle create", writes(2, 3), "git bundle create ~/all.bundle --all"],
      [
        "archive|format-patch -o",
        (call) => void call.analysis.write(call.value("-o") ?? ""),
        "git archive -o ~/src.tar HEAD",
      ],
      [
        "checkout-index --prefix",
        (call) => void call.analysis.write(call.value("--prefix") ?? ""),
        "git checkout-index -a --prefix=/srv/",
      ],
      ["submodule foreach", foreach, "git submodule foreach git push"],
      ["bisect run *", runs(2), "git bisect run npm ci"],
      ["rebase|filter-branch", rewritesHistory, "git rebase --exec 'git push' main"],
      [READS, "pass", "git -C ../lib log -3"],
      ["hash-object !-w", "pass", "git -C ../lib hash-object a.txt"],
      ["interpret-trailers !--in-place", "pass", "git -C ../lib interpret-trailers --parse a"],
      ["reflog !expire|delete|drop|write", "pass", "git -C ../lib reflog main"],
      [
        "branch|tag|replace -l|--list|-v|--verify|--contains|--no-contains|--merged|--no-merged|--points-at !-d|-D|--delete",
        "pass",
        "git -C ../lib tag -l 'v*'",
      ],
      ["tag -n", "pass", "git -C ../lib tag -n3 'v*'"],
      [
        "branch|tag|replace|remote|reflog|submodule|notes $ !-m|-d|-u|--unset-upstream|--set-upstream-to|--edit-description",
        "pass",
        "git -C ../lib branch -a",
      ],
      [
        "stash|remote|submodule|worktree|notes|lfs|bundle|bisect|rerere|sparse-checkout|refs|commit-graph|multi-pack-index|svn|hook|credential " +
        "list*|show|status|summary|get-url|get-ref|ls-files|verify|log|view|visualize|terms|diff|remaining|check-rules|env|locks|version|info|exists|fill",
        "pass",
        "git -C ../lib stash list",
      ],
      ["lfs track $", "pass", "git -C ../lib lfs track"],
      ["merge-file -p|--stdout", "pass", "git -C ../lib merge-file -p a b c"],
      ["symbolic-ref * $ !-d|--delete", "pass", "git -C ../lib symbolic-ref --short HEAD"],
      [
        "apply --check|--stat|--numstat|--summary !--apply",
        "pass",
        "git -C ../lib apply --check fix.patch",
      ],
      [
        "clean|add|rm|mv|prune|prune-packed|remote|worktree|reflog -n",
        "pass",
        "git -C ../lib clean -n",
      ],
      ["format-patch --stdout", "pass", "git -C ../lib format-patch -1 --stdout"],
      ["*", otherSubcommand, "git -C ../lib pull"],
    ],
  },
  "hg sl": {
    directory: "-R --repository --cwd",
    rules: [
      ["push", publishes, "hg push"],
      ["clone", makesFolder(2), "hg clone https://example.org/lib ~/lib"],
      ["commit|ci|update|up|pull|revert|add|remove|purge", "here", "hg -R ../lib pull"],
    ],
  },
  svn: {
    rules: [
      ["commit|ci|import", "publish", "svn commit -m fix"],
      ["delete|del|remove|rm|mkdir ... *://*", "publish", "svn rm https://example.org/a -m old"],
      ["copy|cp|move|mv|rename * *://*", "publish", "svn cp . https://example.org/tags/1 -m v1"],
      ["lock|unlock", "network-write", "svn lock logo.psd"],
      ["checkout|co|export", makesFolder(2), "svn co https://example.org/lib ~/lib"],
    ],
  },
  "bzr brz fossil darcs pijul p4": { rules: [["push|submit", "publish", "brz push"]] },
  jj: { rules: [["git push", publishes, "jj git push"]] },
  "gt ghstack spr": { rules: [["submit|land|ss", "publish", "gt submit --stack"]] },
  "gh glab hub tea": {
    client: true,
    takesValue:
      "-R --repo -X --method -f -F --field --raw-field --input -H --header -q --jq -t --title " +
      "-b --body --json --hostname -h",
    outputs: "-D --dir -O --output",
    rules: [
      ["api", api, "gh api repos/o/r/issues -f title=Bug"],
      ["pr|mr create|new|merge|ready|revert", "publish", "gh pr merge 12 --squash"],
      ["push|pull-request", "publish", "hub pull-request"],
      ["release|gist create|new|upload|edit", "publish", "gh release create v1.0.0"],
      ["repo create --push", "publish", "gh repo create tool --source . --push"],
      ["repo|gist clone", makesFolder(3), "gh repo clone o/r ~/r"],
      ["extension|ext install|upgrade|remove", "global-install", "gh extension install o/gh-x"],
      ["auth login|logout|refresh|switch|setup-git", "~/.config/gh", "gh auth setup-git"],
      ["config|alias set|delete|import", "~/.config/gh", "gh config set editor vim"],
      ["search|help|browse|completion|status", "pass", "gh search issues close"],
      ["* list|ls|view|status|diff|checks|checkout|download|watch|get", "pass", "gh pr view close"],
      [
        "* ... create|new|delete*|edit|close|reopen|comment|note|review|approve|set|remove|add|run|" +
        "rerun|retry|cancel|enable|disable|fork|rename|archive|unarchive|sync|transfer|pin|unpin|lock|" +
        "unlock|develop|update*|clone|ssh|stop|item-add|item-create|item-edit|item-delete|" +
        "item-archive|field-create|copy|link|unlink|mark-template|rebase|rebuild|trigger|upload|subscribe",
        "network-write",
        "gh issue comment 7 -b Fixed",
      ],
    ],
  },
};
