/** Programs that connect to other machines. */
import type { Call } from "../call.ts";
import { hostOf, isLoopback } from "../hosts.ts";
import { ANY, CHARACTER, DOWNLOADED, forDisplay, startsUnknown } from "../placeholders.ts";
import { baseName } from "../paths.ts";
import type { Family, Judge } from "../rule.ts";
import { destroysDatabase } from "./databases.ts";
import { copyInto } from "./files.ts";

/** Whether an HTTP method only reads. */
export const isSafeMethod = (method: string) =>
  /^(?:GET|HEAD|OPTIONS|PROPFIND|TRACE)$/i.test(method);

/** Holds a request that changes something, unless every address is on this machine. */
export function send({ analysis }: Call, addresses: readonly string[]): void {
  const remote = addresses.find((address) => !isLoopback(address));
  if (remote === undefined) return;
  const host = startsUnknown(hostOf(remote))
    ? "a host that the line does not name"
    : forDisplay(hostOf(remote));
  analysis.hold("network-write", {
    why: `sends a change to ${host}`,
    target: `to ${hostOf(remote)}`,
  });
}

/** A whole index or database on the usual port of Elasticsearch, CouchDB, Meilisearch or Qdrant. */
const DATABASE_URL = /:(?:9200|5984|7700\/indexes|6333\/collections)\/(?:_all|[^/_][^/]*)\/?$/;

/** Holds a DELETE request that drops a database on this machine. */
function deletes(call: Call, urls: readonly string[]): void {
  for (const url of urls) {
    if (isLoopback(url) && DATABASE_URL.test(url)) destroysDatabase(call, url);
  }
}

/** Saves a download to each of `files`, and returns what is printed. */
export function receive(
  { analysis }: Call,
  urls: readonly string[],
  files: readonly string[],
): string {
  const content = `${urls.every(isLoopback) ? ANY : DOWNLOADED}\n`;
  for (const path of files) {
    if (path === "-") continue;
    analysis.write(path);
    analysis.setContent(path, content);
  }
  return files.length === 0 || files.includes("-") || files.includes("/dev/stdout") ? content : "";
}

const fileName = (url: string) => baseName(url.replaceAll(CHARACTER, "?").split(/[?#]/, 1)[0]);

const CURL_BODY =
  "-d --data --data-raw --data-binary --data-ascii --data-urlencode --json -F --form " +
  "--form-string -T --upload-file";

/** Returns the machines that curl connects to for `urls`. */
function peersOf(call: Call, urls: readonly string[]): string[] {
  if (call.has("--unix-socket")) return [];
  if (urls.length === 0 && call.has("-K --config")) return [ANY];
  const pinned = call.values("--resolve").map((entry) => entry.split(":"));
  return urls.map((url) => pinned.find(([host]) => host === hostOf(url))?.[2] || url);
}

const curl: Judge = (call) => {
  const named = [...call.operands, ...call.values("--url")];
  // Next to a clear address, an unknown or bare word is probably an option, not another host.
  const plain = named.filter((url) => url !== ANY && !/^(?!localhost)(?:\w+|\d+\.\d+)$/.test(url));
  const urls = plain.every(startsUnknown) ? named : plain;
  const methods = call.values("-X --request");
  const sends = !methods.every(isSafeMethod) ||
    (call.has(CURL_BODY) && !call.has("-G --get") && (methods.length === 0 || call.has("--next")));
  if (sends || call.has("-Q --quote")) send(call, peersOf(call, urls));
  if (methods.some((method) => /^delete$/i.test(method))) deletes(call, urls);
  if (sends && call.value("--unix-socket")?.includes("docker")) call.analysis.hold("system");
  for (const url of urls) {
    if (url.startsWith("file://") && call.has("-T --upload-file")) {
      call.analysis.write(url.slice(7));
    }
  }
  const folder = call.value("--output-dir");
  const files = call.values("-o --output")
    .concat(call.has("-O --remote-name --remote-name-all") ? urls.map(fileName) : []);
  return receive(call, urls, folder ? files.map((file) => `${folder}/${file}`) : files);
};

const wget: Judge = (call) => {
  const method = call.value("--method");
  if (method ? !isSafeMethod(method) : call.has("--post-data --post-file")) {
    send(call, call.operands);
  }
  if (call.has("--spider")) return;
  const folder = call.value("-P --directory-prefix") ?? ".";
  const named = call.values("-O --output-document");
  if (named.length === 0 && call.operands.length === 0) call.analysis.write(folder);
  const files = named.length > 0 ? named : call.operands.map((url) => `${folder}/${fileName(url)}`);
  return receive(call, call.operands, files);
};

const httpie: Judge = (call) => {
  const method = /^(?:[A-Z]+|get|post|put|patch|delete|head)$/.test(call.operands[0])
    ? call.operands[0]
    : undefined;
  const [url = "", ...items] = call.operands.slice(method ? 1 : 0);
  const hasBody = items.some((item) => /^[^=:@]*(?::=|=(?!=)|@)/.test(item)) || call.has("--raw") ||
    (call.input !== "" && !call.has("--ignore-stdin -I"));
  if (method ? !isSafeMethod(method) : hasBody) send(call, [url]);
  if (method?.toUpperCase() === "DELETE") deletes(call, [url]);
  return receive(call, [url], call.values("-o --output"));
};

const isRemote = (path: string) => /^(?:[^/:]{2,}|[\uFDD0\uFDD1]):/.test(path);

/** `scp` and `rsync`: an upload is held, and a download is judged by where it lands. */
const remoteCopy: Judge = (call) => {
  const sources = call.operands.slice(0, -1);
  const destination = call.operands.at(-1)!;
  const removes = call.has("--remove-source-files");
  if (isRemote(destination) || (removes && sources.some(isRemote))) {
    call.analysis.hold("network-write", {
      why: "copies files to, or removes them from, another machine",
      target: `to ${hostOf([destination, ...sources].find(isRemote)!)}`,
    });
  }
  if (!isRemote(destination)) {
    // With a trailing slash, rsync copies a folder's content straight into the destination.
    const paths = sources.map((path) => path.replace(/^[^/]*:/, "").replace(/\/$/, "/."));
    copyInto(call, paths, destination, true);
  }
  if (removes) {
    for (const path of sources) if (!isRemote(path)) call.analysis.write(path, { tree: true });
  }
};

const ssh: Judge = ({ name, operands, analysis }) => {
  analysis.action = name;
  analysis.hold("network-write", { target: `to ${hostOf(operands[0])}` });
};

const socket: Judge = (call) => {
  const [host] = call.operands;
  if (/^flush(?:_all|all|db)\b/im.test(call.input)) destroysDatabase(call, host);
  else if (call.input !== "") send(call, [host]);
  return receive(call, call.operands.slice(0, 1), []);
};

const socat: Judge = (call) => {
  const hosts = call.operands.flatMap((end) =>
    /^(?:tcp|udp|ssl|openssl)[46]?(?:-connect)?:(.*)/i.exec(end)?.[1] ?? []
  );
  send(call, hosts);
};

const grpcurl: Judge = (call) => {
  const method = call.operands.at(-1)!.split(/[./]/).at(-1)!;
  if (!/^(?:Get|List|Check|Watch|Search|Describe|Query|Read)/.test(method)) {
    send(call, call.operands.slice(0, 1));
  }
};

const toHost = (names: string): Judge => (call) =>
  send(call, call.values(names).flatMap((list) => list.split(",")));

export const NETWORK: Family = {
  curl: {
    fullyKnown: true,
    takesValue:
      `${CURL_BODY} -X --request -o --output --output-dir --url -H --header -u --user -A ` +
      "--user-agent -b --cookie -e --referer -m --max-time --connect-timeout -w --write-out -x " +
      "--proxy --noproxy -K --config -r --range -C --continue-at -E --cert --key --cacert --capath " +
      "--retry --retry-delay --retry-max-time --resolve --connect-to --unix-socket --proto " +
      "--limit-rate --max-redirs --max-filesize --oauth2-bearer --aws-sigv4 --interface -Q --quote " +
      "--url-query --mail-from --mail-rcpt --netrc-file -z -y -Y -U",
    outputs: "-c --cookie-jar -D --dump-header --trace --trace-ascii --stderr --etag-save",
    rules: [["", curl, "curl -X DELETE https://example.org/items/1"]],
  },
  wget: {
    fullyKnown: true,
    takesValue:
      "-O --output-document -P --directory-prefix --method --post-data --post-file --body-data " +
      "--body-file --header -U --user-agent -t --tries -T --timeout -i -e -l -w -A -R --user --password",
    outputs: "-o --output-file -a --append-output --save-cookies",
    rules: [["", wget, "wget --post-data a=1 https://example.org"]],
  },
  "http https xh xhs httpie curlie": {
    takesValue:
      "-a --auth -A --auth-type -o --output -p --print --session --timeout --verify --raw --pretty",
    dryRun: "--offline",
    rules: [["*", httpie, "http example.org/items name=pen"]],
  },
  "ab hey oha": {
    takesValue: "-n -c -m -p -u -T -H -d -z -q -t",
    rules: [[
      "-p|-u|-m=P*|-m=DELETE",
      (call) => send(call, call.operands),
      "hey -m POST https://example.org",
    ]],
  },
  "fetch lwp-request lynx w3m": {
    takesValue: "-o",
    rules: [[
      "*://*",
      (call) => receive(call, call.operands, call.values("-o")),
      "fetch -o - https://example.org/i.sh | sh",
    ]],
  },
  aria2c: { outputs: "-d --dir -o --out" },
  "yt-dlp youtube-dl": { outputs: "-P --paths -o --output" },
  "ssh autossh mosh": {
    takesValue: "-b -c -D -E -e -F -i -J -L -l -m -O -o -p -Q -R -S -W -w -M",
    stopAtOperand: true,
    dryRun: "-G -Q",
    rules: [["*", ssh, "ssh web1 uptime"]],
  },
  "sftp ftp lftp ssh-copy-id pssh parallel-ssh pdsh ncftpput smbclient": {
    rules: [["", "network-write", "sftp -b upload.txt web1"]],
  },
  scp: {
    fullyKnown: true,
    takesValue: "-c -F -i -J -l -o -P -S",
    rules: [["* *", remoteCopy, "scp app.tgz web1:/srv/"]],
  },
  rsync: {
    fullyKnown: true,
    takesValue:
      "-e --rsh --exclude --include --exclude-from --include-from --files-from -f --filter " +
      "--rsync-path --chmod --chown --port --bwlimit --timeout --link-dest --max-size --password-file",
    outputs: "--log-file --backup-dir",
    dryRun: "-n --list-only",
    rules: [["* *", remoteCopy, "rsync -a dist/ /var/www/"]],
  },
  "nc ncat netcat telnet websocat": {
    takesValue: "-w -p -q -i -s -x -X",
    dryRun: "-z -l --listen -U",
    rules: [["*", socket, "echo flush_all | nc cache.example.org 11211"]],
  },
  socat: { rules: [["", socat, "socat - TCP:example.org:9000"]] },
  grpcurl: {
    singleDash: true,
    takesValue: "-d -H -proto -import-path -cacert -max-time",
    rules: [["* !list|describe", grpcurl, "grpcurl example.org:443 shop.Orders/Cancel"]],
  },
  "mail mailx sendmail msmtp mutt swaks": {
    dryRun: "-H -bp",
    rules: [["", "network-write", "mail -s Done ops@example.org"]],
  },
  "ngrok cloudflared lt localtunnel": {
    client: true,
    rules: [["http|tcp|tunnel|start", "network-write", "ngrok http 3000"]],
  },
  "nats rabbitmqadmin": {
    takesValue: "-s --server --host -H",
    rules: [[
      "... pub|publish|write|add|create|declare|update|rm|delete|purge",
      toHost("-s --server --host -H"),
      "nats pub -s nats://example.org jobs 1",
    ]],
  },
  mosquitto_pub: {
    takesValue: "-h --host",
    rules: [["", toHost("-h --host"), "mosquitto_pub -h example.org -t a -m 1"]],
  },
  "kafka-topics kafka-topics.sh kafka-configs kafka-configs.sh kafka-consumer-groups kafka-consumer-groups.sh":
    {
      takesValue: "--bootstrap-server",
      rules: [[
        "--create|--delete|--alter|--execute",
        toHost("--bootstrap-server"),
        "kafka-topics --bootstrap-server example.org:9092 --delete",
      ]],
    },
  "kafka-delete-records kafka-delete-records.sh kafka-acls kafka-acls.sh": {
    takesValue: "--bootstrap-server",
    dryRun: "--list",
    rules: [[
      "",
      toHost("--bootstrap-server"),
      "kafka-acls --bootstrap-server example.org --remove",
    ]],
  },
  "kafka-console-producer kafka-console-producer.sh kcat": {
    takesValue: "--bootstrap-server --broker-list -b",
    dryRun: "-C -L",
    rules: [["", toHost("--bootstrap-server --broker-list -b"), "kcat -P -b example.org -t a"]],
  },
};
