/** Cloud providers and infrastructure tools. */
import type { Call } from "../call.ts";
import { isLoopback } from "../hosts.ts";
import { DOWNLOADED } from "../placeholders.ts";
import { type Family, type Judge, writes } from "../rule.ts";
import { copyInto } from "./files.ts";
import { verbLastRules, WRITE_VERBS } from "./services.ts";

function changesRemote(call: Call): void {
  const endpoint = call.value("--endpoint-url") ?? call.analysis.scope.exported("AWS_ENDPOINT_URL");
  if (endpoint === undefined || !isLoopback(endpoint)) call.analysis.hold("network-write");
}

const isBucket = (path: string) => /^[\w-]{2,}:/.test(path);

/** Judges a copy between a bucket and a folder. `verb` is the index of the subcommand. */
const transfer = (verb: number): Judge => (call) => {
  const paths = call.operands.slice(verb + 1);
  const destination = paths.pop() ?? "-";
  const moves = /^(?:mv|move)/.test(call.operands[verb]);
  if (isBucket(destination) || (moves && paths.some(isBucket))) changesRemote(call);
  if (destination === "-") return DOWNLOADED;
  if (!isBucket(destination)) copyInto(call, [".", ...paths], destination, true);
  if (moves) {
    for (const path of paths) {
      if (!isBucket(path)) call.analysis.write(path, { tree: true });
    }
  }
};

const bigQuery: Judge = (call) => {
  const changing = /\b(?:insert|update|delete|merge|create|drop|alter|truncate)\s/i;
  if (changing.test(call.operands.join(" "))) changesRemote(call);
};

export const CLOUD: Family = {
  aws: {
    takesValue:
      "--profile --region --endpoint-url --output --query --exclude --include --acl --sse " +
      "--storage-class --cache-control --content-type --content-encoding --metadata --expires " +
      "--cli-read-timeout --color --bucket --key --metadata-directive --grants --sse-kms-key-id",
    dryRun: "--generate-cli-skeleton",
    rules: [
      ["... help $", "pass", "aws ec2 run-instances help"],
      ["s3 cp|mv|sync", transfer(1), "aws s3 cp a.zip s3://bucket/"],
      ["configure get|list*|export-credentials", "pass", "aws configure list"],
      ["configure", "~/.aws", "aws configure set region eu-west-1"],
      ["sso login|logout", "~/.aws", "aws sso login"],
      ["eks update-kubeconfig", "~/.kube/config", "aws eks update-kubeconfig --name prod"],
      ["s3api get-object *", writes(2, 3), "aws s3api get-object --bucket b --key k ~/k"],
      ["cloudformation deploy", "publish", "aws cloudformation deploy --stack-name web"],
      [
        "* describe*|list*|get*|batch-get*|head-*|ls|presign|scan|query|search*|lookup-*|filter-*|tail|" +
        "wait|validate-*|select*|simulate-*|estimate-*|preview-*|test-*|check-*|assume-role*|" +
        "start-query|decode-*|decrypt|encrypt|download-*",
        "pass",
        "aws logs tail /app",
      ],
      ["* *", changesRemote, "aws ec2 terminate-instances --instance-ids i-1"],
    ],
  },
  gcloud: {
    client: true,
    takesValue: "--project --region --zone --format --filter --account --configuration",
    rules: [
      ["components install|update|remove", "global-install", "gcloud components install beta"],
      [
        "config|auth ... set|unset|login|activate*|revoke|create|configure-docker",
        "~/.config/gcloud",
        "gcloud config set project a",
      ],
      ["... get-credentials", "~/.kube/config", "gcloud container clusters get-credentials a"],
      ["storage cp|mv|rsync", transfer(1), "gcloud storage cp a gs://bucket/"],
      ["* ... deploy", "publish", "gcloud run deploy web"],
      ["... versions access", "pass", "gcloud secrets versions access latest"],
      ["... topic|emulators|meta|config", "pass", "gcloud beta emulators pubsub start"],
      ...verbLastRules("gcloud sql instances", "* * *"),
      [`* ${WRITE_VERBS}`, "network-write", "gcloud builds submit"],
    ],
  },
  "gsutil s3cmd s5cmd rclone azcopy b2": {
    client: true,
    takesValue: "-h -o -x --exclude --include --config --transfers",
    rules: [
      ["config create|update|delete|password", "~/.config/rclone", "rclone config delete r"],
      ["ls*|cat|du|size|stat|check|tree|about", "pass", "rclone size r:cleanup"],
      ["!cp|mv -n", "pass", "gsutil rsync -n dist gs://site"],
      [
        "cp|mv|rsync|sync|copy*|move*|put|get|bisync",
        transfer(0),
        "gsutil -m cp -r dist gs://site",
      ],
      [
        "rm|rb|mb|del*|remove|purge|mkdir|rmdir*|set*|touch|rcat|upload*|dedupe|rewrite|compose|" +
        "modify|make|link|pipe|abortmp|create*|update*|hide*",
        "network-write",
        "rclone purge r:old",
      ],
      [
        "* set|ch|create|update|upload|hide",
        "network-write",
        "gsutil iam ch allUsers:objectViewer gs://a",
      ],
      ["mount", "system", "rclone mount r: mnt"],
    ],
  },
  "mc mcli": {
    client: true,
    rules: [
      ["cp|mv|mirror * !.*|/*|*/.", "network-write", "mc cp a.tgz prod/builds/"],
      ["alias set|remove|rm", "~/.mc", "mc alias rm prod"],
      ["rm|rb|mb|pipe|put|undo", "network-write", "mc rm prod/builds/a.tgz"],
      [
        "!ls|find|cat|stat ... set|add|create|enable|attach|update",
        "network-write",
        "mc anonymous set public prod/a",
      ],
    ],
  },
  "codecov codecovcli coveralls": {
    dryRun: "-d",
    rules: [["", "network-write", "codecov -f coverage.xml"]],
  },
  bq: {
    client: true,
    rules: [
      ["mk|rm|load|cp|update|insert|extract", "network-write", "bq rm shop.orders"],
      ["query !--dry_run", bigQuery, "bq query 'DROP TABLE shop.orders'"],
    ],
  },
  az: {
    client: true,
    takesValue: "-g --resource-group -n --name --subscription -o --output --query -m --method",
    dryRun: "--what-if",
    rules: [
      ["login|logout|configure", "~/.azure", "az login"],
      ["account|config set", "~/.azure", "az account set -s dev"],
      [
        "extension|bicep add|install|update|upgrade|remove",
        "global-install",
        "az extension add -n ml",
      ],
      ["aks get-credentials", "~/.kube/config", "az aks get-credentials -n a"],
      [
        "rest -m|--method !-m=get|-m=GET|--method=get|--method=GET",
        "network-write",
        "az rest -m post -u /a",
      ],
      ["* ... deploy|up|config-zip", "publish", "az webapp up"],
      ["acr build", "publish", "az acr build -t app ."],
      ["repos pr create", "publish", "az repos pr create"],
      ["bicep", "pass", "az bicep build -f main.bicep"],
      ...verbLastRules("az vm", "!rest *"),
    ],
  },
  "terraform tofu terragrunt": {
    singleDash: true,
    directory: "-chdir",
    outputs: "-out",
    rules: [
      [
        "apply|destroy|import|taint|untaint|refresh|force-unlock",
        "network-write",
        "terraform apply -auto-approve",
      ],
      ["run-all|run apply|destroy", "network-write", "terragrunt run-all apply"],
      ["init -migrate-state|-force-copy", "network-write", "terraform init -migrate-state"],
      ["state rm|mv|push|replace-provider", "network-write", "terraform state rm a.b"],
      ["workspace new|delete", "network-write", "terraform workspace delete old"],
      ["login|logout", "~/.terraform.d", "terraform login"],
    ],
  },
  pulumi: {
    client: true,
    takesValue: "-s --stack",
    directory: "-C --cwd",
    rules: [
      ["up|update|destroy|down|refresh|import|cancel", "network-write", "pulumi up --yes"],
      ["stack|state init|rm|delete|import|rename", "network-write", "pulumi stack rm dev"],
    ],
  },
  packer: { rules: [["build", "network-write", "packer build image.pkr.hcl"]] },
  "ansible-playbook ansible": {
    takesValue: "-i -m --module-name -a -e -l -u",
    dryRun: "-C --check --syntax-check --list-hosts --list-tasks --list-tags",
    rules: [["* !-m=ping|-m=setup|-m=debug", "network-write", "ansible-playbook site.yml"]],
  },
  "ansible-galaxy": {
    rules: [["... install", "global-install", "ansible-galaxy role install a.b"]],
  },
};
