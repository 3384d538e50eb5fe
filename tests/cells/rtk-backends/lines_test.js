import { applyRewrite, backendsIn, readRewrite } from "../../../cells/rtk-backends/lines.ts";
import { assertEquals } from "../../support/assert.js";
import { test } from "../../support/testing.js";

test("a line's backends are seen through wrappers, and never in its data", () => {
  for (
    const [line, expected] of [
      ["git commit -m 'docker ps; ssh host'", []],
      ["sudo -u me env A=1 B=2 /usr/bin/docker ps", ["docker"]],
      ["docker-compose up && nerdctl ps | oc apply -f -", ["docker", "docker", "kubectl"]],
      ["echo $(ssh host ls)", ["ssh"]],
      ["bash -c 'timeout 5 singularity exec a b'", ["apptainer"]],
      ["rtk podman ps; wsl.exe ls; wslc ps", ["podman", "wsl", "wslc"]],
      ["lxc ls; distrobox ls; lima ls", ["lxc", "distrobox", "lima"]],
      ["colima ls; daytona ls; modal run a", ["colima", "daytona", "modal"]],
      ["$ENGINE ps", undefined],
      ['ls; eval "$next"', undefined],
      ["ls 'unclosed", undefined],
    ]
  ) assertEquals(backendsIn(line), expected, line);
});

const read = (written, offered) =>
  readRewrite(written, offered, { exclude_commands: [], include_commands: [] });

/** Judges a line in which `@` marks where rtk offers to put its name. */
const judge = (marked) => read(marked.replaceAll("@", ""), marked.replaceAll("@", "rtk "));

test("the binary goes in front of each command that rtk chose, and nothing else changes", () => {
  for (
    const marked of [
      "@git status",
      "@git -C /r status && @git diff --cached -- 'a b'",
      "@ls -la; @ls -alh src",
      "env A=1 @cargo test",
      "A=1 time timeout -k 1 9 nice -n 5 @cargo test",
      "htop & @cargo test 2>&1",
      "@git show \\\n  HEAD~1 2>/dev/null >&2",
      "echo 😀; (cd a && @cargo build)",
      "for a in 1 2; do if true; then @cargo check; fi; done",
      "cat a | @grep -n b",
      "echo a > b; @grep rtk 'a; rtk b' # rtk",
    ]
  ) {
    const line = applyRewrite(judge(marked), "/my $tools/x");
    assertEquals(line, marked.replaceAll("@", () => "'/my $tools/x' "));
  }
  assertEquals(applyRewrite(read("  git   status\n", "rtk git status"), "x"), "  x git   status\n");
});

test("a rewrite that changes a word, or puts rtk inside another program, is declined", () => {
  for (
    const [written, offered] of [
      ["npm run lint", "rtk lint"],
      ["npx tsc", "rtk tsc"],
      ["yadm push origin main", "rtk git push origin main"],
      ["head a.txt", "rtk read a.txt"],
      ["head -20 a.ts", "rtk read a.ts --max-lines 20"],
      ["cat latin1.txt", "rtk read latin1.txt"],
      ["python3 -m pytest", "rtk pytest"],
      ["/opt/git status", "rtk git status"],
      ["git diff", "rtk git diff --stat"],
      ["grep '$a' b", 'rtk grep "$a" b'],
      ["git status && cat a", "rtk git status && rtk read a"],
      ["sudo docker ps", "sudo rtk docker ps"],
      ["uv run pytest", "uv run rtk pytest"],
      ["ssh host git status", "ssh host rtk git status"],
      ["echo git status", "echo rtk git status"],
      ["env -u cargo test", "env -u rtk cargo test"],
      ["bash -lc 'git status'", "bash -lc 'rtk git status'"],
    ]
  ) assertEquals(read(written, offered), "other_command", written);
});

test("a command whose output does not go straight to the reader is left alone", () => {
  for (
    const marked of [
      "@git ls-files > files.txt",
      "@git ls-files | grep -c x",
      "@cargo test 2>&1 | tail -1",
      "cat a | @grep b | wc -l",
      "@cargo test |& cat",
      "@cargo test 2> errors",
      "@cargo test &>> log",
      "@cargo test >& log",
      "@cargo test >&3",
      "@cargo test > /dev/null",
      "a=$(@git diff)",
      'echo "`@git diff`"',
      "cmp <(@git diff) a",
      "cat <<END\n$(@git diff)\nEND",
      "{ @git diff; } > a",
      "(@git diff) | wc",
      "for a in b; do @git diff; done >> c",
      "exec > log; @git diff",
      "show() { @git diff; }; show > a",
      "git() { :; }; @git diff",
      "@cargo test &",
      "@git status; @git diff > a",
      "echo y | @cargo install a",
      "@cargo test < input",
    ]
  ) assertEquals(judge(marked), "redirected", marked);
});

test("the commands that rtk gets wrong or makes longer are excluded", () => {
  for (
    const line of [
      "find . -name '*.yml'",
      "find . -delete",
      "grep -h a x y",
      "grep -n a x -h",
      "cargo test --help",
      "git log",
      "git -C /r log --oneline",
      "git add",
      "git add -n .",
      "git diff --exit-code a",
      "git show --name-only",
      "git commit -m a",
      "git status --short",
      "git status -sb",
      "ls",
      "ls -l",
      "ls -laR",
      "ls -la a b",
      "ls -la */",
      "docker compose logs web",
      "npm run dev",
      "cargo test -- --nocapture",
    ]
  ) assertEquals(judge(`@${line}`), "excluded", line);
});

test("output that is no rewrite of the line is garbage", () => {
  for (
    const printed of [
      "",
      "rtk 0.50.0",
      "git diff --stat",
      "rtk git diff; touch a",
      "rtk git diff $(touch a)",
      "rtk git diff > a",
      "rtk git diff &",
      "A=1 rtk git diff",
      "rtk git diff 'unclosed",
      "\x1b[32mrtk git diff\x1b[0m",
    ]
  ) assertEquals(read("git diff", printed), "garbage", printed);
  assertEquals(read("git diff && cd a", "rtk git diff || cd a"), "garbage");
  assertEquals(read("rtk git diff", "rtk git diff"), "unchanged");
});

test("a line that may change PATH needs the binary's path", () => {
  for (const start of ["PATH=/bin ", "export PATH=/bin; ", "env -i ", "command -p "]) {
    assertEquals(judge(`${start}@git diff`).keepsPath, false, start);
  }
  assertEquals(judge("A=1 @git diff").keepsPath, true);
});
