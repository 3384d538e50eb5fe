import fs from "node:fs";
import process from "node:process";
import { redirectLine, replacing } from "../../../cells/sluice/isolation/redirect.ts";
import { join } from "../../../core/std/path.ts";
import { loadRuntime } from "../../../mod.ts";
import { assert, assertEquals, assertMatch } from "../../support/assert.js";
import { assertIncludes, until } from "../../support/expect.js";
import { writeFiles } from "../../support/folder.js";
import { isRunning } from "../../support/processes.js";
import { project } from "../../support/project.js";
import { test } from "../../support/testing.js";

/** The real runtime, as it would be in a process with these variables. */
async function runtimeWith(variables) {
  const real = await loadRuntime();
  return {
    ...real,
    env: (name) => variables()[name] ?? real.env(name),
    environment: () => ({ ...real.environment(), ...variables() }),
    spawn: (argv, options) =>
      real.spawn(argv, { ...options, env: { ...variables(), ...options?.env } }),
  };
}

test("the workspace's path leads to the stage, and comes back in the output", async () => {
  await using p = await project({ "sub/a": "1\n" });
  const { text, data } = await p.ok("sluice_run", {
    command: `echo 2 > ${p.workspace}/sub/a; pwd; exit 3`,
    cwd: join(p.workspace, "sub"),
  });
  assertEquals(text, `${p.workspace}/sub\n[exit 3; copy isolation]`);
  assertEquals([data.exitCode, p.read("sub/a"), await p.changes()], [3, "1\n", ["1 hunk sub/a"]]);
});

test("only whole path components are redirected", () => {
  const redirect = (line) =>
    redirectLine(line, {
      os: "linux",
      from: ["/w/app"],
      to: "/s/app",
      belowHome: "app",
      exists: (path) => path === "/w/app copy",
    });
  for (
    const line of [
      "/w/app2",
      "/w/app.bak",
      "/w/app-old/x",
      "/x/w/app",
      "./w/app",
      "$X/w/app",
      "/w/app\\ copy",
      "'/w/app copy/x'",
      "scp a host:/w/app",
      "echo '$HOME/app' \"~/app\"",
    ]
  ) {
    assertEquals(redirect(`ls ${line}`), `ls ${line}`);
  }
  const expected =
    "cd /s/app&&cc -I/s/app/i --out=/s/app \"/s/app\" file:///s/app/x; P=$P:/s/app/bin sh -c 'cd /s/app && ls'";
  assertEquals(redirect(expected.replaceAll("/s/", "/w/")), expected);
  assertEquals(redirect('ls ~/app "$HOME/app/x" ${HOME}/app'), 'ls /s/app "/s/app/x" /s/app');
});

test("Windows spellings of the workspace are redirected", () => {
  const how = { os: "windows", from: ["C:\\w\\app"], to: "C:\\My Home\\app", exists: () => false };
  assertEquals(
    redirectLine("ls /c/w/app/x 'C:/w/app'", how),
    "ls /c/My\\ Home/app/x '/c/My Home/app'",
  );
});

test("quoting is kept when either path holds spaces, quotes or dollars", async () => {
  await using p = await project({ "../my app/a": "1\n" }, {
    prepare: ({ root }) => join(root, "my app"),
  });
  const odd = await p.open({}, { home: join(p.root, `it's a "$home" $(touch boom)`) });
  const [plain, escaped] = [p.workspace, p.workspace.replace(" ", "\\ ")];
  const line =
    `# don't\ncat <<EOF >/dev/null\nit's\nEOF\ncat "${plain}/a" '${plain}/a' ${escaped}/a "$(echo ${escaped})/a"; echo 2 > "${plain}"/a`;
  assertEquals(await odd.sh(line), "1\n1\n1\n1\n");
  assertEquals([p.read("a"), await odd.changes()], ["1\n", ["1 hunk a"]]);
});

test("the stage's path is replaced wherever the output is cut into chunks", () => {
  const output = new TextEncoder().encode("é /s/app/x /s/ap /s/s/app/s/");
  for (let first = 0; first <= output.length; first++) {
    for (let second = first; second <= output.length; second++) {
      const filter = replacing("/s/app", "/real");
      const parts = [output.slice(0, first), output.slice(first, second), output.slice(second)]
        .flatMap((chunk) => [...filter.push(chunk)]);
      assertEquals(
        new TextDecoder().decode(new Uint8Array([...parts, ...filter.flush()])),
        "é /real/x /s/ap /s/real/s/",
      );
    }
  }
});

test("no spelling of the workspace reaches the real folder, allowed or not", async () => {
  let variables = {};
  await using p = await project({
    "a": "1\n",
    "sub/b": "1\n",
    "edit.sh": { content: 'echo x >> "$1"\n', mode: 0o755 },
  }, {
    git: true,
    weir: { runtime: await runtimeWith(() => variables) },
    prepare({ root, workspace }) {
      writeFiles(root, { alias: { link: workspace } });
      writeFiles(workspace, { up: { link: root } });
      variables = { HOME: root, PROJECT: workspace, OLDPWD: workspace, PARENT: root };
    },
  });
  const { root, workspace } = p;
  const weir = await p.open({ allow_paths: [root], allow_commands: ["./edit.sh", "touch"] });
  const folders = [
    workspace,
    `"${workspace}"`,
    `${workspace}/`,
    `${workspace}/sub/..`,
    `${root}//app`,
    `${root}/./app`,
    `${root}/home/../app`,
    `${root}/"app"`,
    `${root}/a\\pp`,
    `${root}/ap''p`,
    `${root}/ap?`,
    `${root}/a*p`,
    `${root}/{app,app}`,
    `${root}/$'\\x61pp'`,
    `${root}/alias`,
    "up/app",
    "up/alias",
    "~/app",
    "~/alias",
    "~//app",
    "$HOME/app",
    '"$HOME"/app',
    "${HOME}/app",
    "$PROJECT",
    "$OLDPWD",
    "$PARENT/app",
    "../app",
    `${"../".repeat(12)}${workspace}`,
    `$(echo ${root})/app`,
    `/proc/self/root${workspace}`,
  ];
  const actions = [
    (at) => `echo x >> ${at}/a`,
    (at) => `cd ${at} && ./edit.sh a`,
    (at) => `./edit.sh ${at}/a`,
    (at) => `d=${at}; touch $d/new`,
    (at) => `git -C ${at} commit -q --allow-empty -m x`,
  ];
  const head = () => fs.readFileSync(join(workspace, ".git/refs/heads/main"), "utf8");
  const before = [p.snapshot(), head()];
  const reached = [];
  for (
    const command of [
      ...folders.flatMap((at) => actions.map((action) => action(at))),
      `cd ${root} && rm -r app/sub`,
      `cd; cd app; touch n`,
      `rm -r ${root}/*/sub`,
    ]
  ) {
    // What the gate cannot work out is held, and is then the caller's to allow or not.
    const held = await weir.call("sluice_run", { command });
    if (held.data.findings?.some((finding) => finding.protected)) {
      assertEquals(
        (await weir.call("sluice_run", { command, allow: true })).data.error.kind,
        "held",
      );
    }
    const now = [p.snapshot(), head()];
    if (JSON.stringify(now) !== JSON.stringify(before)) reached.push(command);
    before.splice(0, 2, ...now);
  }
  assertEquals(reached, []);
  assertIncludes((await weir.changes()).join(), "hunk a");
});

test("a cwd that is missing, a file or outside is refused", async () => {
  await using p = await project({ a: "1", out: { link: ".." } });
  const causes = {
    none: "no such folder",
    a: "not a folder",
    "..": "outside the workspace",
    [p.root]: "outside the workspace",
    out: "leads out",
  };
  for (const [cwd, cause] of Object.entries(causes)) {
    assertIncludes((await p.call("sluice_run", { command: "touch ran", cwd })).text, cause);
  }
  assertEquals(await p.changes(), []);
});

test("a command that removes the staged folder leaves a stage that still works", async () => {
  await using p = await project({ "a": "1\n" });
  fs.rmSync((await p.sh("true"), await p.tree()), { recursive: true });
  assertEquals(await p.changes(), ["1 delete a"]);
  await p.ok("sluice_discard", { selection: "all" });
  assertEquals(await p.sh("cat a"), "1\n");
});

test("a background process is a job that blocks discard but not sync, and ends when Weir closes", async () => {
  await using p = await project({});
  const { data } = await p.ok("sluice_run", { command: "sleep 300 & echo $!" });
  const other = await p.open();
  const status = await other.cell.status();
  assertEquals([status.data.clean, status.data.jobs], [false, [{
    pid: process.pid,
    command: "sleep 300 & echo $!",
    job: data.job,
  }]]);
  assertIncludes(
    (await other.call("sluice_discard")).text,
    `"sleep 300 & echo $!" (job ${data.job}). Wait for it, or end a job with job_stop.`,
  );
  await other.ok("sluice_sync");
  await p.weir.close();
  assert(!isRunning(data.output.trim()));
  assertEquals((await other.cell.status()).data.jobs, []);
});

test("a review can be read, and applied, while a command runs", async () => {
  await using p = await project({});
  const running = p.sh("echo early > a; until [ -e go ]; do sleep 0.02; done");
  await until(async () => (await p.changes()).length > 0);
  for (const [tool, input] of [["sluice_diff", {}], ["sluice_apply", { selection: "a" }]]) {
    assertIncludes((await p.ok(tool, input)).text, 'a file may be half written: "echo early > a;');
  }
  await p.ok("sluice_write", { path: "go", content: "" });
  await running;
});

test("git commit with no message fails at once, whatever editor and pager are set", async () => {
  const blocking = {
    EDITOR: "sleep 300;",
    VISUAL: "sleep 300;",
    GIT_EDITOR: "sleep 300;",
    PAGER: "sleep 300",
    GIT_PAGER: "sleep 300",
  };
  await using p = await project({ a: "1\n" }, {
    git: true,
    weir: { runtime: await runtimeWith(() => blocking) },
  });
  const { data } = await p.ok("sluice_run", {
    command: "git -p log --oneline; cat; echo 2 > a; git commit -a",
    timeout: 20,
  });
  assertEquals([data.ended, data.exitCode], ["exited", 1]);
  assertMatch(data.output, /start\n[^]*empty commit message/);
});

test("a held line runs no part of itself, is logged, and runs when allowed", async () => {
  await using p = await project({});
  const events = [];
  p.weir.bus.on("sluice:held", (event) => events.push(event));
  const command = `touch inside; echo x > ${p.root}/outside`;
  const held = await p.call("sluice_run", { command });
  assertMatch(held.text, /^NOT CONTAINED \(outside-write\): .*\nNothing ran\. .*allow: true/);
  assertEquals(held.text.match(/\ballow\b/g).length, 1);
  assertEquals([held.data.error.kind, events.length, await p.changes(), p.exists("../outside")], [
    "held",
    1,
    [],
    false,
  ]);
  await p.sh(command, { allow: true });
  assertEquals(p.read("../outside"), "x\n");
  assertEquals((await p.cell.log()).data.entries.map(({ event }) => event), [
    "taken",
    "held",
    "allowed",
    "run",
  ]);
});

test("allow_paths and allow_commands pass what they name, and a link is judged by where it leads", async () => {
  await using p = await project({
    "../open": null,
    "../shut": null,
    "open": { link: "../open" },
    "shut": { link: "../shut" },
  });
  const weir = await p.open({ allow_paths: [join(p.root, "open")], allow_commands: ["mkdir -p"] });
  await weir.sh(`echo x > open/a; mkdir -p ${p.root}/made`);
  for (const command of ["echo x > shut/a", `mkdir -p ${p.root}/made && touch ${p.root}/made/x`]) {
    assertEquals((await weir.call("sluice_run", { command })).data.error.kind, "held");
  }
  assertEquals(["../open/a", "../made", "../shut/a", "../made/x"].map(p.exists), [
    true,
    true,
    false,
    false,
  ]);
});

test("git push passes as a commit message or a cat heredoc, and is held as a bash heredoc", async () => {
  await using p = await project({ a: "1\n" }, { git: true });
  await p.sh("git commit -q --allow-empty -m 'git push'; cat > notes <<EOF\ngit push\nEOF");
  assertEquals(
    (await p.cell.check("bash <<EOF\ngit push\nEOF")).data.findings.map(({ category }) => category),
    ["publish"],
  );
  assertIncludes(
    (await p.call("sluice_run", { command: "bash <<EOF\ngit push\nEOF" })).text,
    "NOT CONTAINED (publish)",
  );
});

test("a heredoc of 1 MiB runs", async () => {
  await using p = await project({});
  const body = `${"it's (a) line $x ".repeat(3)}see ${p.workspace}2\n`.padStart(128).repeat(8192);
  await p.sh(`cat > ${p.workspace}/big <<'EOF'\n${body}EOF`);
  await p.apply("all");
  assert(p.read("big") === body);
});

test("a stage keeps its isolation, and a different or impossible one is an error", async () => {
  await using p = await project({});
  await p.sh("true");
  assertIncludes(
    (await (await p.open({ isolation: "bubblewrap" })).call("sluice_run", { command: "true" }))
      .text,
    "the stage was taken with copy",
  );
  assertIncludes(
    (await (await p.open({ isolation: "auto", network: false })).call("sluice_run", {
      command: "true",
    })).text,
    "cannot cut the network",
  );
  assertIncludes((await p.cell.status()).text, "no operating-system sandbox");
});
