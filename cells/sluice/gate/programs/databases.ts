/**
 * Database clients. Any server may be read. A server on this machine may also be changed, but its
 * databases may not be dropped, reset or flushed.
 */
import type { Call } from "../call.ts";
import { hostOf, isLoopback } from "../hosts.ts";
import { startsUnknown } from "../placeholders.ts";
import { type Family, type Judge, type Program, writes } from "../rule.ts";
import { sqlChanges, sqlDestroys } from "../sql.ts";

/** Returns the server that a call names in an option, a connection string or a variable. */
function serverOf(call: Call, variable?: string): string {
  const strings = [...call.operands, ...call.values("-d --dbname -u --uri --url")];
  const address = strings.find((text) => /^[\w+:]+:\/\/|(?:^|\s)(?:host|service)=/.test(text));
  const keyword = address && /(?:^|[\s?&])host=([^\s&]+)/.exec(address)?.[1];
  // A lone unknown word, as in `psql "$DATABASE_URL"`, may be any address.
  const unknown = [call.operands[0], call.value("--dbname --uri --url")]
    .find((text) => text && startsUnknown(text));
  return call.value("-h --host --hostname --server") ?? keyword ?? address ?? unknown ??
    call.value("--uri") ?? (variable && call.analysis.scope.exported(variable)) ?? "";
}

/** Holds a change to a database, unless its server is on this machine. */
export function changesDatabase(call: Call, server: string): void {
  if (!isLoopback(server)) {
    call.analysis.hold("network-write", {
      why: "changes a database on another machine",
      target: `on ${hostOf(server)}`,
    });
  }
}

/** Holds a call that drops, resets or flushes a database, wherever its server is. */
export function destroysDatabase(call: Call, server: string): void {
  if (!isLoopback(server)) return changesDatabase(call, server);
  call.analysis.hold("system", {
    why: "drops, resets or flushes a database on this machine, which no discard brings back",
    remedy: "Use a new database, or a database file in the workspace.",
    writes: [],
  });
}

function judgeSql(call: Call, sql: string, server: string): void {
  if (sqlDestroys(sql)) destroysDatabase(call, server);
  else if (sqlChanges(sql)) changesDatabase(call, server);
}

const sqlClient = (statements: string, files: string, variable?: string): Judge => (call) => {
  const given = [
    ...call.values(statements),
    ...call.values(files).map((path) => call.read([path])),
  ];
  judgeSql(call, given.length > 0 ? given.join(";") : call.input, serverOf(call, variable));
};

const changes = (variable?: string): Judge => (call) =>
  changesDatabase(call, serverOf(call, variable));
const destroys = (variable?: string): Judge => (call) =>
  destroysDatabase(call, serverOf(call, variable));

const sqlite: Judge = (call) => {
  const [file = "", ...statements] = call.operands;
  const sql = [...call.values("-cmd -c"), ...statements].join(";") || call.input;
  const copies = /(?:^|[;\n])\.(?:backup|save|output|once|clone) +['"]?([^\s'";]+)/g;
  for (const [, path] of sql.matchAll(copies)) call.analysis.write(path);
  if (file !== ":memory:" && !call.has("-readonly --readonly") && sqlChanges(sql)) {
    call.analysis.write(file.replace(/^file:|\?.*/g, ""));
  }
};

const REDIS_READS =
  /^(?:[hm]?get\w*|keys|[hsz]?scan|exists|type|p?ttl|ping|echo|info|dbsize|time|monitor|strlen|[hlx]len|[lxz](?:rev)?range\w*|lindex|h(?:keys|vals|exists|mget)|s(?:members|ismember|card|randmember)|z(?:card|score|count|rank)|xinfo|xread|object|memory|select|auth|role|lastsave|p?subscribe|pubsub|randomkey|json\.get|(?:config|slowlog) get|client (?:list|info)|cluster (?:info|nodes|slots))(?: |$)/i;

const redis: Judge = (call) => {
  const commands = call.operands.length > 0 ? [call.operands.join(" ")] : call.input.split("\n");
  const writing = (command: string) =>
    command.trim() && (!REDIS_READS.test(command) || /^get(?:del|set|ex)\b/i.test(command));
  const server = call.value("-h -u") ?? "";
  const flushes = /^\s*flush(?:all|db)\b|^(?:del|unlink) \*$|\.p?call\(\s*["']flush(?:all|db)/i;
  if (commands.some((command) => flushes.test(command))) destroysDatabase(call, server);
  else if (call.has("--eval") || commands.some(writing)) changesDatabase(call, server);
  // Stand for every key with `*`, so that passing them all to `DEL` counts as a flush.
  const pattern = call.has("--scan")
    ? call.value("--pattern") ?? "*"
    : /^keys (.*)/i.exec(commands[0])?.[1];
  if (pattern === "*") return "*\n";
};

/** A call in MongoDB's shell that drops or empties a database or a collection. */
const MONGO_DESTROYS =
  /\.(?:dropDatabase|dropCollection)\(|\.drop\(\s*\)|\.(?:deleteMany|remove)\(\s*\{\s*\}\s*\)|Command\(\s*\{\s*["']?drop(?:Database)?["']?\s*:/;

const mongo: Judge = (call) => {
  const files = [
    ...call.values("-f --file"),
    ...call.operands.filter((operand) => operand.endsWith(".js")),
  ];
  const script = call.values("--eval").join(";") || call.read(files);
  const writing =
    /\.(?:insert|update|delete|remove|drop|replace|create|rename|save|bulkWrite|findOneAnd|findAndModify|grant|revoke|shutdown)\w*\(|\$(?:out|merge)\b|Command\(\s*\{\s*"?(?:drop|create|delete|insert|update|shutdown)/;
  const [first = ""] = call.operands;
  const server = serverOf(call) || (/^[^/]+[.:][^/]+\//.test(first) ? first : "");
  if (MONGO_DESTROYS.test(script)) destroysDatabase(call, server);
  else if (startsUnknown(script) || writing.test(script)) changesDatabase(call, server);
};

/** SQL Server's own ways to name this machine. */
const LOCAL_INSTANCE = /^(?:\.|\(local(?:db)?\)|localhost)(?:\\.*)?$/i;
const POSTGRES = "-h --host -p --port -U --username -d --dbname";
const MYSQL: Program = {
  takesValue: "-h --host -P --port -u --user -D --database -e --execute -S --uri",
  joined: "-p",
};
const MONGO = "-h --host --port -u --username -p --password --uri --authenticationDatabase";

export const DATABASES: Family = {
  "psql pgcli cockroach usql": {
    takesValue: `${POSTGRES} -c --command -f --file -v --set -F -P -e --execute --url`,
    outputs: "-o --output -L --log-file",
    rules: [[
      "",
      sqlClient("-c --command -e --execute", "-f --file", "PGHOST"),
      "psql -h db.example.org -c 'TRUNCATE jobs'",
    ]],
  },
  "createdb createuser dropuser vacuumdb reindexdb pgbench": {
    takesValue: POSTGRES,
    rules: [["", changes("PGHOST"), "createdb -h db.example.org shop"]],
  },
  "pg_dropcluster pg_resetwal": {
    rules: [["", (call) => destroysDatabase(call, ""), "pg_dropcluster 16 main"]],
  },
  dropdb: {
    takesValue: POSTGRES,
    rules: [["", destroys("PGHOST"), "dropdb shop"]],
  },
  pg_restore: {
    takesValue: POSTGRES,
    outputs: "-f --file",
    dryRun: "-l --list",
    rules: [
      ["-c|--clean -d|--dbname", destroys("PGHOST"), "pg_restore --clean -d shop shop.dump"],
      ["", changes("PGHOST"), "pg_restore -h db.example.org -d shop shop.dump"],
    ],
  },
  "pg_dump pg_dumpall": { outputs: "-f --file" },
  "mysql mariadb mycli mysqlsh": {
    ...MYSQL,
    rules: [[
      "",
      sqlClient("-e --execute", "", "MYSQL_HOST"),
      "mysql -h db.example.org shop < seed.sql",
    ]],
  },
  "mysqladmin mariadb-admin mysqlimport": {
    ...MYSQL,
    rules: [
      ["drop", destroys(), "mysqladmin -f drop shop"],
      [
        "!status|ping|version|processlist|variables|extended-status",
        changes(),
        "mysqladmin -h db.example.org create shop",
      ],
    ],
  },
  mysqldump: { joined: "-p", outputs: "-r --result-file" },
  "clickhouse-client clickhouse trino": {
    takesValue: "-h --host -q --query --execute --server --queries-file",
    rules: [[
      "",
      sqlClient("-q --query --execute", "--queries-file"),
      "clickhouse-client -h db.example.org -q 'DROP TABLE a'",
    ]],
  },
  "sqlcmd cqlsh": {
    takesValue: "-S -Q -q -i -e -f -U -P -d -u -p -k",
    rules: [["", (call) => {
      const sql = call.value("-Q -q -e") ?? call.read(call.values("-i -f"));
      judgeSql(
        call,
        sql,
        (call.value("-S") ?? call.operands[0] ?? "").split(",")[0].replace(LOCAL_INSTANCE, ""),
      );
    }, "sqlcmd -S db.example.org -Q 'DROP TABLE a'"]],
  },
  "cypher-shell snowsql": {
    takesValue: "-a --address --accountname -q --query -f -u -p -d",
    rules: [["", (call) => {
      const sql = call.value("-q --query") ?? call.operands[0] ?? call.read(call.values("-f"));
      judgeSql(call, sql, call.value("-a --address --accountname") ?? "");
    }, "snowsql -a acme -q 'DROP TABLE a'"]],
  },
  "sqlite3 sqlite duckdb": {
    singleDash: true,
    takesValue: "-cmd -c -init -separator -nullvalue",
    rules: [["", sqlite, "sqlite3 ~/notes.db 'DROP TABLE a'"]],
  },
  "sqlite-utils": {
    rules: [[
      "insert*|upsert|update|create-*|drop-*|transform|vacuum",
      writes(1, 2),
      "sqlite-utils vacuum ~/a.db",
    ]],
  },
  "redis-cli valkey-cli keydb-cli": {
    takesValue: "-h -p -a -n -u -s -r -i --user --pass --pattern --eval --cacert",
    outputs: "--rdb",
    stopAtOperand: true,
    rules: [["", redis, "redis-cli -h cache.example.org FLUSHALL"]],
  },
  "mongosh mongo": {
    takesValue: `${MONGO} --eval -f --file`,
    rules: [["", mongo, "mongosh --host db.example.org --eval 'db.a.drop()'"]],
  },
  "mongorestore mongoimport": {
    takesValue: MONGO,
    dryRun: "--dryRun",
    rules: [
      ["--drop", destroys(), "mongorestore --drop dump"],
      ["", changes(), "mongorestore --uri mongodb://db.example.org dump"],
    ],
  },
  "mongodump mongoexport": { outputs: "-o --out --archive" },
  influx: {
    takesValue: "--host -host -execute",
    rules: [
      [
        "-execute",
        (call) => judgeSql(call, call.value("-execute") ?? "", call.value("-host") ?? ""),
        "influx -execute 'DROP DATABASE metrics'",
      ],
      ["bucket|org delete", destroys(), "influx bucket delete -n metrics"],
      ["... write|create|update|delete", changes(), "influx write --host https://example.org m=1"],
    ],
  },
  "memflush memcflush": { rules: [["", destroys(), "memflush --servers=localhost"]] },
};
