import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "../../../core/std/path.ts";
import { assert, assertEquals, assertMatch, assertNotMatch } from "../../support/assert.js";
import { assertIncludes } from "../../support/expect.js";
import { git, numbered, project } from "../../support/project.js";
import { gnuTest as test } from "../../support/system.js";

const bytes = (...values) => new Uint8Array(values);

const SIX_KINDS = {
  files: {
    "a.txt": numbered(20),
    "gone.txt": "bye\n",
    "old.txt": numbered(30, { 1: "a file that moves" }),
    "logo.bin": bytes(0, 1, 2),
    "run.sh": { content: "echo\n", mode: 0o644 },
  },
  command:
    "sed -i 's/line 5$/five/' a.txt; echo hi > new.txt; rm gone.txt; mv old.txt moved.txt; " +
    "sed -i 's/line 9$/nine/' moved.txt; printf '\\0\\3' > logo.bin; chmod 755 run.sh",
};

test("a review numbers all six kinds, and the real folder is untouched", async () => {
  await using p = await project(SIX_KINDS.files);
  const before = p.snapshot();
  await p.sh(SIX_KINDS.command);
  assertEquals(
    (await p.ok("sluice_diff")).text.split("\n").filter((line) => !line.startsWith(" ")),
    [
      "7 changes in 6 files (+3 -3)",
      ...["", "a.txt", "[1] hunk: line 5 (+1 -1)", "-line 5", "+five"],
      ...["", "gone.txt", "[2] delete: file, 4 B (+0 -1)", "-bye"],
      ...["", "logo.bin", "[3] replace: binary file, 3 B → binary file, 2 B"],
      ...[
        "",
        "moved.txt",
        "[4] rename: from old.txt",
        "[5] hunk: line 9 (+1 -1)",
        "-line 9",
        "+nine",
      ],
      ...["", "new.txt", "[6] create: file, 3 B (+1 -0)", "+hi"],
      ...["", "run.sh", "[7] mode: 644 → 755"],
    ],
  );
  assertEquals(p.snapshot(), before);
});

test("a hunk has three lines of context, and says where they start", async () => {
  await using p = await project({ "a.txt": numbered(20) });
  await p.sh("sed -i 's/line 10$/ten/' a.txt");
  const [{ lines, oldLine }] = (await p.ok("sluice_diff")).data.changes;
  assertEquals(lines, [
    " line 7",
    " line 8",
    " line 9",
    "-line 10",
    "+ten",
    " line 11",
    " line 12",
    " line 13",
  ]);
  assertEquals(oldLine, 7);
});

test("an edit that keeps a file's size and mtime is seen, at once and after its second has passed", async () => {
  await using p = await project({ "a.txt": "aaaa\n", "b.txt": "aaaa\n" });
  const sneak = (name) =>
    p.sh(`cp -p ${name} ref; printf 'bbbb\\n' 1<> ${name}; touch -r ref ${name}; rm ref`);
  await sneak("a.txt");
  assertEquals(await p.changes(), ["1 hunk a.txt"]);
  await p.sh("sleep 1.2; mkdir many; cd many; touch $(seq 150)");
  await p.changes();
  await p.apply("many");
  await p.sh("sleep 1.2");
  await p.changes();
  await sneak("b.txt");
  assertEquals((await p.changes()).map((change) => change.split(" ")[2]), ["a.txt", "b.txt"]);
});

test("two folders that swap names are seen, though their files have the same sizes and times", async () => {
  await using p = await project({ "a/x": "1\n", "b/x": "2\n" }, {
    prepare: ({ workspace }) =>
      ["a/x", "b/x"].forEach((name) => fs.utimesSync(join(workspace, name), 5, 5)),
  });
  await p.sh("mv a c; mv b a; mv c b");
  assertEquals(await p.changes(), ["1 hunk a/x", "2 hunk b/x"]);
});

test("line endings, a BOM, Latin-1 and a final newline are changes that a reader can see", async () => {
  const files = {
    "bom": "a\n",
    "crlf": "a\r\nb\r\n",
    "end": "a\n",
    "latin": bytes(0x63, 0xe9, 10),
    "same": "a\r\nb\r\n",
  };
  await using p = await project(files);
  await p.sh(
    "printf '\\357\\273\\277a\\n' > bom; printf 'a\\nb\\r\\n' > crlf; printf a > end; printf 'c\\350\\n' > latin; printf 'a\\r\\nc\\r\\n' > same",
  );
  assertEquals((await p.ok("sluice_diff")).data.changes.map(({ lines }) => lines), [
    ["-a", "+\\ufeffa"],
    ["-a\\r", "+a", " b\\r"],
    ["-a", "+a", "\\ No newline at end of file"],
    ["-c\\xe9", "+c\\xe8"],
    [" a", "-b", "+c"],
  ]);
  await p.apply("all");
  assertEquals(p.snapshot(), p.snapshot(await p.tree()));
});

test("terminal escapes in names and content are shown, not sent", async () => {
  await using p = await project({});
  await p.sh(
    `printf '\\033[2Jboo\\a\\n' > "$(printf 'x\\033[31m\\ny')"; ln -s "$(printf '\\033c')" link`,
  );
  const texts = [
    await p.call("sluice_diff"),
    await p.weir.command("/sluice diff --stat"),
    await p.apply("all"),
    await p.weir.command("/sluice log"),
  ];
  assertIncludes(texts[0].text, "x\\x1b[31m\\ny\n[2] create: file, 9 B (+1 -0)\n+\\x1b[2Jboo\\x07");
  for (const { text } of texts) assertNotMatch(text, /[^\P{Cc}\n]/u);
});

test("a build's ignored files and its one-line bundle leave a short review", async () => {
  await using p = await project({ ".gitignore": "out/\n", "src.js": "let a = 1;\n" });
  await p.sh(
    "mkdir out; (cd out; touch $(seq 5000)); head -c 5000000 /dev/zero | tr '\\0' x > bundle.js; echo 'let a = 2;' > src.js",
  );
  const { text } = await p.ok("sluice_diff");
  assertIncludes(text, "-let a = 1;\n+let a = 2;");
  assertIncludes(text, "… (4.8 MB more)");
  assertIncludes(text, "Ignored files are left out: out/.");
  assert(text.length < 700, text);
});

test("an edit deep in a long line is what the review shows of it", async () => {
  await using p = await project({ "min.js": `${"x".repeat(5000)}old${"y".repeat(5000)}\n` });
  await p.sh("sed -i s/old/new/ min.js");
  assertMatch((await p.ok("sluice_diff")).text, /-…x+oldy+… \(.*\n\+…x+newy+…/);
});

test("ignoring a file in the stage is one hunk, and neither hides nor deletes it", async () => {
  await using p = await project({ ".gitignore": "out\n", ".env": "KEY=1\n" });
  await p.sh("echo .env >> .gitignore");
  assertEquals(await p.changes(), ["1 hunk .gitignore"]);
  await p.apply("all");
  assertEquals(p.read(".env"), "KEY=1\n");
  await p.sh("echo KEY=2 > .env");
  assertEquals(await p.changes(), ["1 hunk .env"]);
});

test("ignore rules are git's, nested files and negations included", async () => {
  const files = {
    ".gitignore": "\ufeff*.log\r\nbuild/\r\n/top\r\n",
    "a[1]/.gitignore": "!build/\n/only\n!keep.log\ndeep/*.txt\n",
  };
  await using p = await project(files, {
    git: true,
    prepare: ({ workspace }) => fs.appendFileSync(join(workspace, ".git/info/exclude"), "mine\n"),
  });
  const made = ["x.log", "top", "mine", "build/x", "only", "keep.log", "deep/a.txt"].flatMap((
    name,
  ) => [name, `a[1]/${name}`, `a[1]/b/${name}`]);
  await p.sh(
    made.map((name) => `mkdir -p "$(dirname '${name}')"; echo '${name}' > '${name}'`).join("; "),
  );
  const untracked = git(await p.tree(), "ls-files", "-o", "--exclude-standard").trim().split("\n");
  assertEquals((await p.ok("sluice_diff")).data.changes.map(({ path }) => path), untracked.sort());
  assert(untracked.includes("a[1]/build/x") && !untracked.includes("build/x"));
});

test("dependency folders are ignored with no rule, and a tracked file never is", async () => {
  await using p = await project({
    ".gitignore": "dist\n",
    "dist/kept.js": "1\n",
    "dist/other.js": "1\n",
    "node_modules/m.js": "1\n",
  }, {
    git: true,
    prepare({ workspace }) {
      git(workspace, "add", "-f", "dist/kept.js");
      git(workspace, "rm", "-r", "--cached", "node_modules");
    },
  });
  await p.sh(
    "for f in dist/kept.js dist/other.js dist/new.js node_modules/m.js; do echo 2 > $f; done",
  );
  assertEquals(await p.changes(), ["1 hunk dist/kept.js"]);
  await p.sh("git add -f dist/new.js");
  assertEquals(await p.changes(), ["1 hunk dist/kept.js", "2 create dist/new.js"]);
});

test("naming an ignored file brings it in, to a review or to an apply", async () => {
  await using p = await project({
    ".gitignore": "dist\n.env\n",
    ".env": "A=1\n",
    "dist/a": "1\n",
    "dist/b": "1\n",
    "x": "1\n",
  });
  await p.sh("echo A=2 > .env; echo 2 > dist/a; echo 3 > dist/c; echo 2 > x");
  assertEquals(await p.changes(), ["1 hunk x"]);
  assertEquals(await p.changes({ path: "dist" }), ["2 hunk dist/a", "3 create dist/c"]);
  assertEquals((await p.apply(".env")).data.paths, [".env"]);
  await p.apply("all");
  assertEquals(p.snapshot(), p.snapshot(await p.tree()));
});

test("a named file is ignored again once it is applied, discarded or settled by a sync", async () => {
  const endings = [
    (p) => p.ok("sluice_apply", { selection: "db" }),
    (p) => p.ok("sluice_discard", { selection: "db" }),
    (p) => (p.write({ db: "mine\n" }), p.ok("sluice_sync", { keep: "real", path: "db" })),
  ];
  for (const end of endings) {
    await using p = await project({ ".gitignore": "db\n", db: "1\n" });
    await p.sh("echo 22 > db");
    assertEquals(await p.changes({ path: "db" }), ["1 hunk db"]);
    await end(p);
    await p.sh(": > db");
    assertEquals([await p.changes(), await p.changes({ path: "db" })], [[], ["1 hunk db"]]);
  }
});

test("a file that is moved to an ignored place lands there, and is not just deleted", async () => {
  await using p = await project({
    ".gitignore": ".env\nprivate\nold\n",
    "keys": "only copy\n",
    "settings": "A=1\n",
    "unwanted": "a twin\n",
    "old/twin": "a twin\n",
  });
  await p.sh(
    "mkdir private; echo other > private/x; mv keys private; mv settings .env; rm unwanted",
  );
  assertEquals(await p.changes(), ["1 rename .env", "2 rename private/keys", "3 delete unwanted"]);
  await p.apply("all");
  assertEquals([p.read(".env"), p.read("private/keys")], ["A=1\n", "only copy\n"]);
  await p.sh("echo A=22 > .env");
  assertEquals([p.exists("private/x"), await p.changes()], [false, []]);
});

test("a named folder is in the review whole, until nothing in it is pending", async () => {
  await using p = await project({ "node_modules/a": "1\n", "node_modules/b": "1\n" });
  const install = (n) => p.sh(`cd node_modules; echo ${n} > a; mkdir ${n}; echo ${n} > ${n}/x`);
  const paths = async (input) => (await p.changes(input)).map((line) => line.split("modules/")[1]);
  await install(22);
  assertEquals(await paths({ path: "node_modules" }), ["22/x", "a"]);
  await install(333);
  await p.sh("rm node_modules/b");
  assertEquals(await paths(), ["22/x", "333/x", "a", "b"]);
  await p.apply("node_modules/a");
  assertEquals(await paths(), ["22/x", "333/x", "b"]);
  await p.apply("all");
  const installed = p.snapshot();
  assertEquals(installed, p.snapshot(await p.tree()));

  await install(4444);
  assertEquals(await paths(), []);
  await p.ok("sluice_undo");
  assertEquals(await paths(), ["22/x", "333/x", "4444/x", "a", "b"]);
  await p.apply("all");
  assertEquals(p.snapshot(), p.snapshot(await p.tree()));
  assertEquals(await paths({ path: "node_modules" }), []);
});

test("a folder that is ignored again keeps its tracked files in the review, and its real edits", async () => {
  const files = { ".gitignore": "dist\n", "dist/kept": "1\n", "dist/a": "1\n", "dist/b": "1\n" };
  await using p = await project(files, {
    git: true,
    prepare: ({ workspace }) => void git(workspace, "add", "-f", "dist/kept"),
  });
  await p.sh("for f in dist/*; do echo 22 > $f; done");
  await p.apply("dist/kept");
  await p.changes({ path: "dist" });
  await p.apply("dist/a");
  p.write({ "dist/a": "mine\n" });
  await p.ok("sluice_discard", { selection: "dist/b" });
  await p.sh("for f in dist/*; do echo 333 > $f; done; touch work");
  assertEquals((await p.changes()).filter((line) => line.includes("dist/kept")).length, 1);
  await p.changes({ path: "dist" });
  const { conflicts } = (await p.apply("dist")).data;
  assertEquals([conflicts.map(({ path }) => path), p.read("dist/b")], [["dist/a"], "333\n"]);
});

test("--ignored brings in every changed ignored file, and no other", async () => {
  await using p = await project({
    "node_modules/a": "1\n",
    "node_modules/b": "1\n",
    "node_modules/c": "x\n",
  });
  await p.sh("echo 2 > node_modules/a; rm node_modules/c");
  const { changes, notes } = (await p.cell.diff({ ignored: true })).data;
  assertEquals(notes, [
    'No longer left out, so applying "all" lands them too: node_modules/a, node_modules/c.',
  ]);
  assertEquals(changes.map(({ kind, path }) => `${kind} ${path}`), [
    "hunk node_modules/a",
    "delete node_modules/c",
  ]);
});

test("a rule that the stage removes shows only the files that changed", async () => {
  await using p = await project({
    ".gitignore": "dist\n",
    "dist/same": "1\n",
    "dist/edited": "1\n",
  });
  await p.sh(": > .gitignore; echo 2 > dist/edited");
  assertEquals(await p.changes(), ["1 hunk .gitignore", "2 hunk dist/edited"]);
});

test("a long review is paged within the cap, says what it left out, and leaves nothing out in all", async () => {
  await using p = await project({ "big.txt": numbered(3000) });
  await p.sh(
    "for i in $(seq 60); do seq -f \"file $i line %g\" 40 > f$i.txt; done; sed -i '0~10s/$/!/' big.txt",
  );
  const first = await p.ok("sluice_diff");
  const pages = +/Page 1 of (\d+)\. Still to come: /.exec(first.text)[1];
  const seen = [];
  for (let page = 1; page <= pages; page++) {
    const { text } = await p.ok("sluice_diff", { page });
    assert(text.length <= 10_000);
    seen.push(...text.match(/^\[\d+\]/gm));
  }
  assertEquals(seen, first.data.changes.map(({ number }) => `[${number}]`));
  assertIncludes(
    (await p.call("sluice_diff", { page: pages + 1 })).text,
    `the review has ${pages} pages`,
  );
});

test("a file that holds the stage's own path is flagged, in the review and in the apply", async () => {
  await using p = await project({});
  await p.sh("pwd > where.txt");
  assertIncludes((await p.ok("sluice_diff")).text, "holds the stage's own path");
  assertIncludes((await p.apply("all")).text, "the stage's own path has landed in where.txt");
});

test("renames are found among many files, and empty files are not paired", async () => {
  const files = Object.fromEntries(
    Array.from(
      { length: 50 },
      (
        _,
        i,
      ) => [
        `src/f${i}.js`,
        `// licence\n${numbered(9, { 1: `the file ${i}` }).replaceAll("line", `line ${i}`)}`,
      ],
    ),
  );
  await using p = await project({ ...files, "empty": "" });
  await p.sh(
    "mkdir lib; for i in $(seq 0 49); do (cat src/f$i.js; echo more) > lib/g$i.js; done; rm -r src; mv empty void",
  );
  const { changes } = (await p.ok("sluice_diff")).data;
  const renames = changes.filter(({ kind }) => kind === "rename");
  assertEquals(
    renames.map(({ from }) => from.replace("src/f", "lib/g")),
    renames.map(({ path }) => path),
  );
  assertEquals([renames.length, changes[0].kind, changes.at(-1).kind], [50, "delete", "create"]);
});

test("a path that the stage lacks is an error, not an empty review", async () => {
  await using p = await project({ "a": "1\n" });
  await p.sh("true");
  assertIncludes((await p.call("sluice_diff", { path: "b" })).text, "no such file or folder");
  assertIncludes((await p.call("sluice_diff", { path: "../b" })).text, "outside the workspace");
  assertEquals((await p.ok("sluice_diff", { path: "a" })).text, 'No changes are pending in "a".');
});

test("git apply accepts the patch, and gives the staged tree", async () => {
  await using p = await project({
    ...SIX_KINDS.files,
    'sp ace é"q.txt': "a\r\nb",
    "latin": bytes(0xe9, 10),
    "link": { link: "a.txt" },
    "was-file": "x\n",
    "was-folder/x": "inner\n",
    "void": "",
  });
  await p.sh(
    `${SIX_KINDS.command}; sed -i 's/line 11$/x\\ny/; /line 20/d' a.txt; printf 'a\\r\\nc\\r\\n' > sp*; printf '\\350\\n' > latin; ln -sfn run.sh link; ` +
      "rm -r was-file was-folder void; ln -s x was-file; echo y > was-folder; : > blank; head -c 3000 /dev/urandom > noise; printf '\\0' >> noise",
  );
  execFileSync("git", ["apply", "--whitespace=nowarn"], {
    cwd: p.workspace,
    input: await p.cell.patch(),
    stdio: "pipe",
  });
  assertEquals(p.snapshot(), p.snapshot(await p.tree()));
});

test("a venv and a tagged cache are ignored, whatever their names", async () => {
  await using p = await project({});
  await p.sh("mkdir env target; touch env/pyvenv.cfg env/x target/CACHEDIR.TAG target/y kept");
  assertEquals(await p.changes(), ["1 create kept"]);
});
