/** Database clients. A server on this machine may be changed, and any may be read. */
import type { Call } from "../call.ts";
import { hostOf, isLoopback } from "../hosts.ts";
import { startsUnknown } from "../placeholders.ts";
import { type Family, type Judge, type Program, writes } from "../rule.ts";

/** The server that a call names: by option, by connection string or by variable. */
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

function changes(call: Call, server: string): void {
  if (!isLoopback(server)) {
    call.analysis.hold("network-write", {
      why: "changes a database on another machine",
      target: `on ${hostOf(server)}`,
    });
  }
}

const READING =
  /^(?:select|match|show|explain|describe|desc|with|values|table|use|set|begin|start|commit|rollback|end|help|status|pragma|\\(?!i|copy|gexec|!)|\.(?!import|restore|read))/i;
const CHANGING =
  /\b(?:into\s+(?!@)\S+|update\s+\S+\s+set|delete\s+from|pg_terminate_backend|pg_cancel_backend|setval)\b|^match\b[^]*\b(?:delete|set|create|merge|remove)\b|^set\s+global|^pragma[^=]*=/i;

/** Whether `sql` may change anything. A statement that cannot be seen may. */
function sqlChanges(sql: string): boolean {
  const bare = sql.replace(/'[^']*'|--[^\n]*|\/\*[^]{0,2000}?\*\//g, " ");
  return bare.split(/;|\n(?=[\\.])|(?<=^[\\.].{0,200})\n/m).some((text) => {
    const statement = text.trim().replace(/^\(+/, "");
    if (/^\\?copy\b/i.test(statement)) return !/\bto\b/i.test(statement);
    if (/^explain\b(?![^]{0,20}analyze)/i.test(statement)) return false;
    return statement !== "" && (!READING.test(statement) || CHANGING.test(statement));
  });
}

const sqlClient = (statements: string, files: string, variable?: string): Judge => (call) => {
  const given = [
    ...call.values(statements),
    ...call.values(files).map((path) => call.read([path])),
  ];
  if (sqlChanges(given.length > 0 ? given.join(";") : call.input)) {
    changes(call, serverOf(call, variable));
  }
};

const alwaysChanges = (variable?: string): Judge => (call) =>
  changes(call, serverOf(call, variable));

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
  if (call.has("--eval") || commands.some(writing)) {
    changes(call, call.value("-h -u") ?? "");
  }
};

const mongo: Judge = (call) => {
  const files = [
    ...call.values("-f --file"),
    ...call.operands.filter((operand) => operand.endsWith(".js")),
  ];
  const script = call.values("--eval").join(";") || call.read(files);
  const writing =
    /\.(?:insert|update|delete|remove|drop|replace|create|rename|save|bulkWrite|findOneAnd|findAndModify|grant|revoke|shutdown)\w*\(|\$(?:out|merge)\b|Command\(\s*\{\s*"?(?:drop|create|delete|insert|update|shutdown)/;
  const [first = ""] = call.operands;
  if (startsUnknown(script) || writing.test(script)) {
    changes(call, serverOf(call) || (/^[^/]+[.:][^/]+\//.test(first) ? first : ""));
  }
};

/** A migration tool finds its database in the project's settings, unless the line names one. */
const migrate: Judge = (call) => {
  const server = call.value("--url -url --database -database --database-url") ??
    call.analysis.scope.exported("DATABASE_URL") ?? "";
  if (/:\/\//.test(server) || startsUnknown(server)) changes(call, server);
};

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
  "createdb dropdb createuser dropuser pg_restore vacuumdb reindexdb pgbench": {
    takesValue: POSTGRES,
    dryRun: "-l --list",
    rules: [["", alwaysChanges("PGHOST"), "dropdb -h db.example.org shop"]],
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
  "mysqladmin mysqlimport": {
    ...MYSQL,
    rules: [[
      "!status|ping|version|processlist|variables|extended-status",
      alwaysChanges(),
      "mysqladmin -h db.example.org drop shop",
    ]],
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
      if (sqlChanges(sql)) {
        changes(call, (call.value("-S") ?? call.operands[0] ?? "").split(",")[0]);
      }
    }, "sqlcmd -S db.example.org -Q 'DROP TABLE a'"]],
  },
  "cypher-shell snowsql": {
    takesValue: "-a --address --accountname -q --query -f -u -p -d",
    rules: [["", (call) => {
      const sql = call.value("-q --query") ?? call.operands[0] ?? call.read(call.values("-f"));
      if (sqlChanges(sql)) changes(call, call.value("-a --address --accountname") ?? "");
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
    rules: [["", alwaysChanges(), "mongorestore --uri mongodb://db.example.org dump"]],
  },
  "mongodump mongoexport": { outputs: "-o --out --archive" },
  "prisma drizzle-kit knex sequelize sequelize-cli typeorm alembic rails manage.py django-admin flyway liquibase dbmate migrate goose diesel sqlx":
    {
      singleDash: true,
      takesValue: "--url -url --database -database --database-url",
      rules: [
        ["new *", writes(1, 2, { ifKnown: true }), "rails new ~/blog"],
        ["startproject|startapp * *", writes(2, 3), "django-admin startproject a /srv/a"],
        [
          "... status|*:status|current|history|diff|info",
          "pass",
          "DATABASE_URL=postgres://db.example.org/a prisma migrate status",
        ],
        [
          "... migrate*|migration*|db:*|push|seed*|upgrade|downgrade|up|down|update|flush|loaddata|reset|clean|drop*|repair|rollback*",
          migrate,
          "DATABASE_URL=postgres://db.example.org/a prisma migrate deploy",
        ],
      ],
    },
};
