/** Deploy platforms and release tools. */
import type { Family, Program } from "../rule.ts";
import { destroysDatabase } from "./databases.ts";

const RELEASES = "publish|unpublish|deploy|gh-deploy|push|upload|shipit|full-release";

const publishes = (pattern: string, example: string, dryRun?: string): Program => ({
  dryRun,
  rules: [[pattern, "publish", example]],
});

export const DEPLOY: Family = {
  "vercel vc now": {
    client: true,
    takesValue: "-t --token -S --scope -e --env -b --target",
    directory: "--cwd",
    rules: [
      ["$ !-v|--version", "publish", "vercel --prod"],
      ["deploy|redeploy|promote|rollback|.|./*|dist|out", "publish", "vercel deploy --prebuilt"],
      ["remove|rm", "network-write", "vercel rm site"],
      [
        "* add|rm|remove|set|update|buy|move|issue|import|invite|transfer-in|purge",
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
      ["storage cp * ss:*", "network-write", "supabase storage cp a.png ss:///images"],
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
  "changeset vsce ovsx clasp mike rush web-ext auto snapcraft jreleaser": publishes(
    `... ${RELEASES}`,
    "changeset publish",
  ),
  "docusaurus mkdocs hugo quarto": {
    rules: [
      [`... ${RELEASES}`, "publish", "mkdocs gh-deploy"],
      ["build|render !-d|--site-dir|--out-dir|--output-dir", "here", "cd ../site && mkdocs build"],
    ],
  },
  "shopify convex buf jf jfrog cloudsmith sanity contentful faas-cli astro": {
    client: true,
    rules: [
      [`... ${RELEASES}`, "publish", "sanity deploy"],
      ["build !--outDir|-o", "here", "cd ../site && astro build"],
    ],
  },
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
        "repo|repos|repo-files|datasets|kernels|models|artifact ... create|delete|move|version|push",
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
