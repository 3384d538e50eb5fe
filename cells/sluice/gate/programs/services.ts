/**
 * The clients of hosted services, secret stores and backup stores, which are judged by their verbs.
 */
import type { Family, Rule } from "../rule.ts";
import { destroysDatabase } from "./databases.ts";

const READ_VERBS =
  "list*|ls|describe*|show*|get*|view|read|status|info|logs|tail|cat|print-*|search*|" +
  "query|exists|wait|validate|what-if|version|help|download*|export|check*|du|hash|find|test-*";
/** Verbs with which a client changes something. */
export const WRITE_VERBS =
  "create*|delete*|destroy*|remove*|rm|update*|set*|unset|add*|put*|patch|start|stop|" +
  "restart|reset*|resize|reboot|scale|enable|disable|import|upload*|attach*|detach*|assign*|apply|" +
  "ssh|scp|submit|publish|execute|invoke*|call|cancel|rollback|restore|promote|swap|purge|deallocate|" +
  "upgrade|rotate*|revoke|grant|move|copy|sync|rename|suspend|resume|run|mk|load|insert|power*|launch|terminate|new|finalize|trigger|" +
  "capture|confirm|send";

/** Rules for a client whose subcommands end in a verb: `gcloud compute instances delete`. */
export const verbLastRules = (group: string, changes = `* ... ${WRITE_VERBS}`): Rule[] => [
  // The thing that is made or removed may have the name of a read verb, such as `logs`.
  ["* ... create|delete|update|set *", "network-write", `${group} delete logs`],
  [`... ${READ_VERBS}`, "pass", `${group} list`],
  [changes, "network-write", `${group} reboot`],
];

export const SERVICES: Family = {
  "doctl hcloud linode-cli scw oci ibmcloud vultr-cli openstack civo aliyun databricks stripe twilio neonctl neon pscale turso atlas jira sentry-cli doppler":
    {
      client: true,
      takesValue: "-u --url",
      rules: [
        [
          "schema clean",
          (call) => destroysDatabase(call, call.value("-u --url") ?? ""),
          "atlas schema clean",
        ],
        ["post|*:create|*:update", "network-write", "stripe post /v1/customers"],
        ...verbLastRules("hcloud server"),
      ],
    },
  "dbxcli gdrive algolia": { client: true },
  "auth0 okta confluent upstash fastly akamai flarectl cli53 exo upctl yc rosa ccloud avn astra snow linear acli circleci bk infisical tsh tctl boundary":
    {
      client: true,
      rules: [
        ["login|logout", "~/.config", "auth0 login"],
        ["local|config|completion", "pass", "circleci local execute"],
        ...verbLastRules("auth0 users"),
      ],
    },
  "op bw bws lpass dcli keeper chamber": {
    client: true,
    takesValue: "--vault --account --session --format",
    outputs: "-o --out-file",
    rules: [
      ["get|list|ls|show|read|inject|export", "pass", "bw get item delete"],
      ["* get|list|ls", "pass", "op item get delete"],
      [
        "... create|add|edit|delete|remove|rm|move|mv|share|grant|revoke|write|import|confirm|provision",
        "network-write",
        "op item delete 'Old login'",
      ],
    ],
  },
  "pass gopass": {
    rules: [
      ["git push", "publish", "pass git push"],
      [
        "init|insert|add|edit|generate|rm|remove|delete|mv|rename|cp|copy",
        "~/.password-store",
        "pass rm mail",
      ],
    ],
  },
  "sf sfdx": {
    client: true,
    rules: [
      ["... deploy|*:deploy|*:push !--checkonly", "publish", "sf project deploy start"],
      ["data|org create|update|upsert|import|assign", "network-write", "sf data update record"],
    ],
  },
  "restic borg kopia": {
    client: true,
    takesValue: "-r --repo -p --password-file",
    dryRun: "-n",
    outputs: "-t --target",
    rules: [
      ["restore|extract", "pass", "restic restore latest --target out"],
      ["backup|create|compact|copy", "network-write", "restic backup ."],
    ],
  },
};
