/** Cloud providers, infrastructure tools, deploy platforms and release tools. */
import type { Call } from "../call.ts";
import { isLoopback } from "../hosts.ts";
import { DOWNLOADED } from "../placeholders.ts";
import { type Family, type Judge, type Program, writes } from "../rule.ts";
import { destroysDatabase } from "./databases.ts";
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

const publishes = (pattern: string, example: string, dryRun?: string): Program => ({
  dryRun,
  rules: [[pattern, "publish", example]],
});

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

  "vercel vc now": {
    client: true,
    takesValue: "-t --token -S --scope -e --env -b --target",
    directory: "--cwd",
    rules: [
      ["$ !-v|--version", "publish", "vercel --prod"],
      ["deploy|redeploy|promote|rollback|.|./*|dist|out", "publish", "vercel deploy --prebuilt"],
      ["remove|rm", "network-write", "vercel rm site"],
      [
        "* add|rm|remove|set|update|buy|move|issue|import|invite|transfer-in",
        "network-write",
        "vercel env add KEY",
      ],
    ],
  },
  "netlify ntl heroku firebase dokku": {
    client: true,
    takesValue: "-a --app -P --project",
    rules: [
      [
        "deploy|*:deploy|container:push|container:release|*:promote|*:rollback|rollback|*:distribute",
        "publish",
        "netlify deploy --prod",
      ],
      [
        "create|destroy|run|restart|scale|*:set|*:unset|*:create|*:delete|*:destroy|*:add|*:remove|*:update|" +
        "*:import|*:restart|*:scale|*:stop|*:reset|*:push|*:restore|*:capture|*:on|*:off|*:disable|*:psql|*:cli|*:kill*|" +
        "*:rename|*:transfer|*:upgrade|*:attach|*:copy|*:enable|*:clone|*:resize|rename",
        "network-write",
        "heroku config:set DEBUG=0",
      ],
    ],
  },
  "fly flyctl railway render koyeb cf eb kamal cap dep copilot azd func deployctl modal swa caprover dokploy okteto zeabur":
    {
      client: true,
      takesValue: "-a --app -c --config -e",
      dryRun: "--build-only --no-deploy",
      rules: [
        ["... list|ls|status|logs|show|info|view", "pass", "fly secrets list"],
        ["... deploy|redeploy|up|launch|push|publish|rollback", "publish", "railway up"],
        [
          "... set|unset|import|create|destroy|delete|remove|restart|stop|start|scale|ssh|terminate|down|provision|setenv|attach|update|clone|add|extend|allocate*|resume",
          "network-write",
          "fly scale count 2",
        ],
      ],
    },
  wrangler: {
    client: true,
    takesValue: "-e --env -c --config --command",
    dryRun: "--local",
    rules: [
      ["... deploy|publish|rollback", "publish", "wrangler pages deploy dist"],
      ["d1 execute|migrations !--remote", "pass", "wrangler d1 execute db --file a.sql"],
      [
        "d1 execute --command=SELECT*|--command=select*",
        "pass",
        "wrangler d1 execute db --remote --command 'SELECT 1'",
      ],
      [
        "... put|delete|create|execute|apply|bulk|upload",
        "network-write",
        "wrangler secret put KEY",
      ],
    ],
  },
  "cdk aws-cdk cdktf sam serverless sls sst amplify chalice zappa arc": {
    takesValue: "--profile -s --stage -c --context",
    rules: [
      ["deploy|publish|push|sync|update", "publish", "cdk deploy --all"],
      ["destroy|remove|delete|undeploy|bootstrap|rollback", "network-write", "serverless remove"],
    ],
  },
  supabase: {
    client: true,
    rules: [
      ["functions deploy", "publish", "supabase functions deploy hello"],
      ["db|config push !--local", "network-write", "supabase db push"],
      [
        "db|migration reset|up|repair --linked|--db-url",
        "network-write",
        "supabase db reset --linked",
      ],
      [
        "secrets|projects|branches|functions|storage|domains|sso set|unset|create|delete|rm|mv|add|update",
        "network-write",
        "supabase secrets set A=1",
      ],
      ["db reset", (call) => destroysDatabase(call, ""), "supabase db reset"],
      ["start|stop", "system", "supabase start"],
    ],
  },
  "eas eas-cli": {
    ...publishes("build|submit|update|deploy", "eas submit -p ios", "--local"),
    client: true,
  },
  fastlane: publishes("... deliver|pilot|supply|release|beta|deploy|upload*", "fastlane ios beta"),
  "gh-pages surge chromatic": publishes("", "gh-pages -d dist", "--no-push"),
  "semantic-release release-it np": {
    ...publishes("", "semantic-release", "-d --preview --release-version --changelog"),
    version: "-v",
  },
  "changeset vsce ovsx clasp shopify convex buf docusaurus mkdocs hugo mike rush web-ext quarto auto jf jfrog snapcraft cloudsmith jreleaser":
    publishes(
      "... publish|unpublish|deploy|gh-deploy|push|upload|shipit|full-release",
      "mkdocs gh-deploy",
    ),
  nx: {
    dryRun: "-d --skip-publish",
    rules: [
      ["release $", "publish", "nx release --yes"],
      ["... publish|deploy", "publish", "nx release publish"],
    ],
  },
  "ghp-import": publishes("-p|--push", "ghp-import -np site"),
  lerna: {
    rules: [
      ["publish", "publish", "lerna publish from-git"],
      ["version !--no-push", "publish", "lerna version patch"],
      ["bootstrap|add", "install", "lerna bootstrap"],
    ],
  },
  goreleaser: publishes("release", "goreleaser release --clean", "--snapshot --skip-publish"),
  "hf huggingface-cli kaggle dvc wandb": {
    outputs: "--local-dir",
    rules: [
      ["... upload*|submit", "publish", "hf upload org/model ."],
      ["push|sync", "network-write", "dvc push"],
      ["gc -c|--cloud", "network-write", "dvc gc -w --cloud"],
      [
        "repo|repos|repo-files|datasets|kernels|models ... create|delete|move|version|push",
        "network-write",
        "hf repo delete org/model",
      ],
    ],
  },
  ollama: {
    rules: [
      ["push", "publish", "ollama push me/model"],
      ["pull|rm|create|cp|stop", "system", "ollama rm llama3"],
    ],
  },
};
