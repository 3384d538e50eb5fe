/** Migration tools and the frameworks that include one. */
import type { Call } from "../call.ts";
import { startsUnknown } from "../placeholders.ts";
import { type Family, type Judge, type Rule, writes } from "../rule.ts";
import { changesDatabase, destroysDatabase } from "./databases.ts";

const URL_OPTIONS = "--url -url -u --database -database --database-url --connection";

/** Returns the database that the line names. Empty if it is left to the project's settings. */
function databaseOf(call: Call): string {
  const { scope } = call.analysis;
  const url = call.value(URL_OPTIONS) ?? call.operands.find((word) => /^\w+:\/\//.test(word)) ??
    scope.exported("DATABASE_URL") ?? "";
  if (scope.exported("DB_CONNECTION") === "sqlite" || call.operands[0] === "sqlite3") {
    return "file:";
  }
  return /:\/\//.test(url) || startsUnknown(url) || isFile(url) ? url : "";
}

const isFile = (url: string) => /^(?:jdbc:)?(?:file|sqlite[\w+]*|h2:(?:file|mem)):/.test(url);

const migrates: Judge = (call) => {
  const url = databaseOf(call);
  if (!isFile(url)) changesDatabase(call, url);
};

const resets: Judge = (call) => {
  const url = databaseOf(call);
  if (!isFile(url)) destroysDatabase(call, url);
};

/** Tasks that drop every table, or undo every migration. */
const RESET_TASKS = "reset|drop|drop-all|dropAll|flush|clean|fresh|reset_db|reset_schema|" +
  "db:drop*|db:reset*|db:purge*|db:wipe|db:truncate_all|db:schema:load*|db:structure:load|" +
  "db:seed:replant|db:migrate:reset|db:migrate:undo:all|migrate:fresh|migrate:refresh|" +
  "migrate:reset|migration:fresh|migration:refresh|migration:reset|schema:drop|schema:fresh|" +
  "*:database:drop|*:schema:drop";

/** Makes a rule for calls that reset the project's database. */
export const resetRule = (pattern: string, example: string): Rule => [pattern, resets, example];

export const MIGRATIONS: Family = {
  flask: { rules: [resetRule("db downgrade base", "flask db downgrade base")] },
  wp: { rules: [resetRule("db reset|drop|clean", "wp db reset --yes")] },
  drush: { rules: [resetRule("sql-drop|sql:drop", "drush sql:drop -y")] },
  // Its `drop` only removes a migration's file.
  "drizzle-kit": {
    takesValue: URL_OPTIONS,
    rules: [["push*|migrate", migrates, "drizzle-kit push --url postgres://db.example.org/a"]],
  },
  "prisma knex sequelize sequelize-cli typeorm typeorm-ts-node-commonjs typeorm-ts-node-esm mikro-orm alembic rails manage.py django-admin artisan ace console flyway liquibase dbmate migrate goose diesel sqlx sea-orm-cli dotnet-ef":
    {
      singleDash: true,
      takesValue: `${URL_OPTIONS} --name -m --message`,
      rules: [
        ["new *", writes(1, 2, { ifKnown: true }), "rails new ~/blog"],
        ["startproject|startapp * *", writes(2, 3), "django-admin startproject a /srv/a"],
        [
          "... status|*:status|current|history|diff|info|test|generate|g|*:generate|make:*|*:make|create|new|add|help",
          "pass",
          "DATABASE_URL=postgres://db.example.org/a prisma migrate status",
        ],
        resetRule(`... ${RESET_TASKS}`, "prisma migrate reset --force"),
        resetRule("--force-reset", "prisma db push --force-reset"),
        resetRule("migrate:rollback --all|-all", "knex migrate:rollback --all"),
        resetRule("... down -all", "migrate -path db down -all"),
        resetRule("downgrade base", "alembic downgrade base"),
        resetRule("migrate * zero", "django-admin migrate shop zero"),
        [
          "... migrate*|migration*|db:*|push|seed*|upgrade|downgrade|up|down|update|loaddata|drop*|repair|rollback*",
          migrates,
          "DATABASE_URL=postgres://db.example.org/a prisma migrate deploy",
        ],
      ],
    },
};
