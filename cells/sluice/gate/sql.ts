/** A rough reader for SQL and the languages like it, which tells what a script does to its data. */

/** Removes strings and comments. */
const withoutText = (sql: string) => sql.replace(/'[^']*'|--[^\n]*|\/\*[^]{0,2000}?\*\//g, " ");

const READING =
  /^(?:select|match|show|explain|describe|desc|with|values|table|use|set|begin|start|commit|rollback|end|help|status|pragma|\\(?!i|copy|gexec|!)|\.(?!import|restore|read))/i;
const CHANGING =
  /\b(?:into\s+(?!@)\S+|update\s+\S+\s+set|delete\s+from|pg_terminate_backend|pg_cancel_backend|setval)\b|^match\b[^]*\b(?:delete|set|create|merge|remove)\b|^set\s+global|^pragma[^=]*=/i;

/** Whether `sql` may change anything. A statement that cannot be seen may. */
export function sqlChanges(sql: string): boolean {
  return withoutText(sql).split(/;|\n(?=[\\.])|(?<=^[\\.].{0,200})\n/m).some((text) => {
    const statement = text.trim().replace(/^\(+/, "");
    if (/^\\?copy\b/i.test(statement)) return !/\bto\b/i.test(statement);
    if (/^explain\b(?![^]{0,20}analyze)/i.test(statement)) return false;
    return statement !== "" && (!READING.test(statement) || CHANGING.test(statement));
  });
}

/** Statements that drop or empty a database or a table. The last is for Cypher. */
const DESTROYING = [
  /(?:^|\bbegin|\bthen|\bloop)[ \t]{0,80}drop\s+(?:database|schema|keyspace|table|owned|all\s+objects)\b/im,
  /(?:^|\bbegin|\bthen|\bloop)[ \t]{0,80}truncate\s+["`[\w]/im,
  /^\s*delete\s+from\s+\S+\s*$/i,
  /^\s*match\s*\(\w+\)\s*(?:detach\s+)?delete\b/i,
];
/** The same in a statement that a procedure builds from a string. */
const DESTROYING_STRING = /\bexecute\s+(?:format\()?'(?:drop\s+(?:table|schema)|truncate)\b/i;

/** Whether `sql` visibly drops or empties a database or a table. */
export function sqlDestroys(sql: string): boolean {
  return DESTROYING_STRING.test(sql) || withoutText(sql).split(/;|^go$/im)
    .some((statement) => DESTROYING.some((pattern) => pattern.test(statement)));
}
