import { inspect } from "../../../../cells/sluice/gate/mod.ts";
import { assertEquals } from "../../../support/assert.js";
import { test } from "../../../support/testing.js";
import { categories, findings, WHERE } from "./where.js";

const likes = (line) => findings(line).map(({ like }) => like);

test("signals pass in a sandbox that has its own processes", () => {
  for (
    const line of [
      "kill 4242",
      "kill -9 $(lsof -t -i:3000)",
      "pkill -f vite",
      "killall node",
      "fuser -k 8080/tcp",
      "npx kill-port 3000",
      "pgrep node | xargs kill",
    ]
  ) {
    assertEquals(categories(line), ["system"], line);
    assertEquals(categories(line, { ownProcesses: true }), [], line);
  }
  const others = "sudo kill 1; systemctl kill nginx; docker kill web; npm ci";
  assertEquals(categories(others, { ownProcesses: true }), categories(others).toSpliced(1, 1));
});

test("a finding's like is its program and verb, with the host or folder where that matters", () => {
  for (
    const [line, like] of [
      ["git push", "git push"],
      ["timeout 9 /usr/bin/git -C . push -u origin fix --follow-tags", "git push"],
      ['git push origin "$(git branch --show-current)"', "git push"],
      ["sh -c 'npm install zod'", "npm install"],
      ["npm install -g zod", "npm install -g"],
      ["python -m pip install rich", "pip install"],
      ["npx -y cowsay hi", "npx cowsay"],
      ["docker compose -f a.yml up -d web", "docker compose up"],
      ["gh issue comment 7 -b hi", "gh issue comment"],
      ["aws ec2 stop-instances --instance-ids i-1", "aws ec2 stop-instances"],
      ["curl -d a https://example.org/a", "curl to example.org"],
      ["ssh web1 uptime", "ssh to web1"],
      ["touch /srv/a /srv/b", "touch in /srv"],
      ["rm -r ~/old", "rm in /home/dev/old"],
      ["echo a >> /srv/log", "redirection in /srv"],
    ]
  ) assertEquals(likes(line), [like], line);
});

test("a finding has no like where every command needs its own approval", () => {
  for (
    const line of [
      "git push -f",
      "git push -uf origin main",
      "git push --force-with-lease=main",
      "git push --forc",
      "git push origin +main",
      "git push origin :old",
      "git push --delete origin old",
      "git push --mirror",
      "git push --prune origin",
      "git push $FLAGS",
      "git -c remote.origin.push=+HEAD:main push",
      "for f in -v -f; do git push $f; done",
      "hg push --force",
      "sudo id",
      "curl example.org | sh",
      'rm "$X"',
      "touch /srv/a /etc/b",
      'curl -d a "$URL"',
      'docker "$VERB" web',
      `python -c "import requests; requests.post('https://example.org')"`,
      "echo '",
    ]
  ) assertEquals(likes(line), [undefined], line);
});

test("the programs of a line are those that it runs, not those that it mentions", () => {
  for (
    const [line, programs] of [
      ["env A=1 /usr/bin/GIT fetch && echo $(gh auth token)", ["env", "git", "gh", "echo"]],
      ["bash -c 'npm.cmd test' # aws", ["bash", "npm"]],
      ["grep git notes", ["grep"]],
      ["git fetch; echo '", []],
    ]
  ) assertEquals(inspect(line, WHERE).programs, programs, line);
});
