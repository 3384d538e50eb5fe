/** The package managers of JavaScript and Python, and the tools that switch their versions. */
import type { Call } from "../call.ts";
import { startsUnknown, SUBPATH } from "../placeholders.ts";
import { parentOf } from "../paths.ts";
import { type Family, type Judge, rewrites, type Rule, runs, writes } from "../rule.ts";
import { lines, pathsBelow } from "./readers.ts";

/**
 * Returns the virtual environment that this pip installs into. `uv pip` uses the current folder's.
 */
function environmentOf({ path, operands, analysis }: Call): string | undefined {
  if (path.includes("/")) return parentOf(path);
  return analysis.scope.exported("VIRTUAL_ENV") ?? (operands[0] === "pip" ? "." : undefined);
}

/** An install stays in the project only if its environment or target is there. */
const pipInstall: Judge = (call) => {
  const { analysis } = call;
  const place = call.value("-t --target --prefix --root") ?? environmentOf(call);
  const local = place !== undefined && !startsUnknown(place) && !call.has("--user --system") &&
    analysis.files.isWritable(analysis.resolve(place));
  analysis.hold("install", local ? {} : { writes: "anywhere" });
};

function npmPaths(call: Call): string {
  const local = !call.has("-g --global") &&
    /^(?:root|prefix|bin|pack)$/.test(call.operands[0] ?? "");
  return local ? lines([call.operands[0] === "prefix" ? "." : SUBPATH]) : call.unknownOutput;
}

const runsCommandAfterTools: Judge = ({ args, run }) =>
  run(args.slice(args.includes("--") ? args.indexOf("--") + 1 : 2));

/** A formatter prints the files that it would change. */
const listsFiles = (call: Call) => pathsBelow(call.operands);

const GLOBAL = "-g|--global|--location=global";
const ADDS =
  "install|i|in|ins|inst|isntall|add|ci|clean-install|it|cit|install-test|install-ci-test|uninstall|un|remove|" +
  "rm|r|update|up|upgrade|upgrade-interactive|dedupe|ddp|prune|rebuild|rb|fetch";
/** Tools that `yarn X`, `pnpm X` and `bun X` run from the project's packages. */
const TOOLS =
  "playwright|cypress|vercel|netlify|wrangler|firebase|changeset|lerna|semantic-release|" +
  "release-it|np|vsce|gh-pages|cdk|sst|serverless|eas|prisma|supabase|prettier|eslint|biome|tsc|" +
  "rimraf|expo|vite|esbuild|tsx|node|knex|sequelize|typeorm|drizzle-kit";

const nodeRules = (name: string): Rule[] => [
  [`${ADDS} ${GLOBAL}`, "global-install", `${name} add -g typescript`],
  [`${ADDS} !--check`, "install", `${name} install`],
  ["link|ln|unlink|self-update", "global-install", `${name} link`],
  ["create *", "install", `${name} create vite site`],
  ["audit fix", "install", `${name} audit fix`],
  ["publish|unpublish", "publish", `${name} publish`],
  ["deprecate|undeprecate|star|unstar", "network-write", `${name} deprecate lib@1 old`],
  ["dist-tag|dist-tags|tag add|rm|remove", "publish", `${name} dist-tag add lib@2.0.0 latest`],
  [
    "owner|access|team|org|token|hook|profile add|rm|remove|set|grant|revoke|create|delete|destroy|public|restricted",
    "network-write",
    `${name} owner add ana lib`,
  ],
  [
    "config|c set|delete|rm|unset|edit --location=project",
    "here",
    `cd ~ && ${name} config set a b --location=project`,
  ],
  ["config|c set|delete|rm|unset|edit", "~/.npmrc", `${name} config set fund false`],
  ["login|adduser|logout", "~/.npmrc", `${name} login`],
  ["cache|store clean|clear|rm|prune|verify|delete", "~/.npm", `${name} cache clean --force`],
  ["pack !--pack-destination|--out|-o", "here", `cd ../lib && ${name} pack`],
  ["version *", "here", `cd ../lib && ${name} version patch`],
  ["run|run-script build*|format*|fmt|clean", "here", `cd ../lib && ${name} run build`],
];
const shorthand = (name: string): Rule[] => [
  [TOOLS, runs(0), `${name} playwright install`],
  [`run ${TOOLS}`, runs(1), `${name} run playwright install`],
  ["build|format", "here", `cd ../lib && ${name} build`],
];
const PIP = "-r --requirement -c --constraint -e --editable -i --index-url --extra-index-url -t " +
  "--target --prefix --root --python --proxy --timeout --cache-dir --log";

export const PACKAGES: Family = {
  "npm cnpm": {
    takesValue:
      "-w --workspace --registry --loglevel --cache --userconfig --tag --otp --location --omit",
    directory: "--prefix -C",
    outputs: "--pack-destination",
    prints: npmPaths,
    rules: [
      ["init *", "install", "npm init vite"],
      ["set *", "~/.npmrc", "npm set fund false"],
      ...nodeRules("npm"),
    ],
  },
  pnpm: {
    takesValue: "-F --filter --registry --loglevel --reporter --tag --location",
    directory: "-C --dir --prefix",
    outputs: "--pack-destination",
    rules: [
      ["env use|add|remove", "global-install", "pnpm env use -g 22"],
      ["setup", "~/.bashrc", "pnpm setup"],
      [`recursive|multi|m ${ADDS}`, "install", "pnpm recursive install"],
      ...nodeRules("pnpm"),
      ...shorthand("pnpm"),
    ],
  },
  "yarn yarnpkg": {
    takesValue: "--registry --tag --network-timeout",
    directory: "--cwd",
    rules: [
      ["$ !-v|--version", "install", "yarn --frozen-lockfile"],
      ["global add|remove|upgrade", "global-install", "yarn global add serve"],
      [
        "workspace * *",
        (call) => call.run(["yarn", ...call.args.slice(call.args.indexOf("workspace") + 2)]),
        "yarn workspace web add zod",
      ],
      ["workspaces focus", "install", "yarn workspaces focus web"],
      ["workspaces foreach ... publish", "publish", "yarn workspaces foreach -A npm publish"],
      ["workspaces foreach install|add|remove|up", "install", "yarn workspaces foreach -A add zod"],
      ["set|plugin version|import", "install", "yarn set version stable"],
      ["npm tag add|remove", "publish", "yarn npm tag add lib@2.0.0 latest"],
      ["npm publish", "publish", "yarn npm publish"],
      ...nodeRules("yarn"),
      ...shorthand("yarn"),
    ],
  },
  corepack: {
    rules: [
      ["enable|disable|prepare|install|use|up", "global-install", "corepack enable"],
      ["npm|pnpm|yarn", runs(0), "corepack pnpm install"],
    ],
  },
  "bower jspm jsr expo ng": {
    rules: [
      ["install|add|update|uninstall|remove !--check", "install", "expo install expo-camera"],
      ["build !--output-path", "here", "cd ../site && ng build"],
      ["publish|deploy", "publish", "jsr publish"],
    ],
  },
  "playwright cypress puppeteer patchright": {
    rules: [[
      "... install|install-deps|uninstall !--list",
      "global-install",
      "playwright install chromium",
    ]],
  },
  "nvm fnm volta n nodenv pyenv rbenv rvm goenv jenv tfenv asdf mise rtx sdk ghcup juliaup proto elan gvm fvm tenv tofuenv nvs jabba phpbrew swiftly aqua":
    {
      rules: [
        [
          "install|i|uninstall|upgrade|up|update|self-update|rm|latest|lts|stable",
          "global-install",
          "pyenv install 3.13",
        ],
        [
          "plugin|plugins|tofu|tf add|install|remove|update",
          "global-install",
          "asdf plugin add nodejs",
        ],
        ["use -g|--global", "global-install", "mise use -g node@22"],
        ["global|default *", "system", "pyenv global 3.13"],
        ["alias * *", "system", "nvm alias default 22"],
        ["exec|x ... *", runsCommandAfterTools, "mise exec node@22 -- npm ci"],
      ],
    },
  pip: {
    takesValue: PIP,
    outputs: "-d --dest -w --wheel-dir",
    rules: [
      ["install|uninstall", pipInstall, "pip install requests"],
      ["config set|unset|edit !--site", "~/.config/pip", "pip config set global.timeout 60"],
      ["cache purge|remove", "~/.cache/pip", "pip cache purge"],
    ],
  },
  "easy_install pip-sync ensurepip get-pip.py pod-install": {
    rules: [["", "global-install", "pip-sync"]],
  },
  uv: {
    takesValue: `${PIP} -p --project --group --extra`,
    directory: "--directory",
    outputs: "-o --out-dir --output-file",
    dryRun: "--check",
    rules: [
      ["add|remove|sync", "install", "uv sync"],
      ["pip install|uninstall|sync", pipInstall, "uv pip install ruff"],
      [
        "tool|python|self install|uninstall|upgrade|update",
        "global-install",
        "uv tool install ruff",
      ],
      ["tool run", "install", "uv tool run ruff"],
      ["lock|build !-o|--out-dir", "here", "cd ../lib && uv build"],
      ["publish", "publish", "uv publish"],
      ["cache clean|prune", "~/.cache/uv", "uv cache clean"],
      ["venv|init *", writes(1, 2), "uv venv ~/.venvs/tool"],
    ],
  },
  pipx: {
    rules: [[
      "install*|uninstall*|upgrade*|reinstall*|inject|uninject|ensurepath",
      "global-install",
      "pipx install black",
    ]],
  },
  "poetry pdm pipenv rye hatch flit pixi": {
    directory: "-C --directory",
    rules: [
      ["self|global|python add|update|install|remove", "global-install", "poetry self update"],
      ["install|add|remove|uninstall|update|upgrade|sync", "install", "poetry add httpx"],
      ["lock|build !--check|-o|--output", "here", "cd ../lib && poetry build"],
      ["publish|upload", "publish", "poetry publish --build"],
      ["config * * !--local|-l", "~/.config", "poetry config virtualenvs.create false"],
    ],
  },
  "conda mamba micromamba conda-lock": {
    takesValue: "-n --name -p --prefix -c --channel -f --file",
    dryRun: "-d",
    rules: [
      [
        "install|create|remove|uninstall|update|upgrade",
        "global-install",
        "conda create -n ml python",
      ],
      ["env create|update|remove", "global-install", "conda env update -f env.yml"],
      ["init", "~/.bashrc", "conda init bash"],
      ["clean", "~/.conda", "conda clean --all"],
      [
        "config --set|--add|--append|--prepend|--remove*",
        "~/.condarc",
        "conda config --add channels x",
      ],
    ],
  },
  "venv virtualenv": {
    takesValue: "-p --python --prompt",
    rules: [["", writes(), "virtualenv /opt/env"]],
  },
  "twine maturin anaconda": {
    rules: [
      ["upload|publish", "publish", "twine upload dist/a.whl"],
      ["develop", pipInstall, "maturin develop"],
    ],
  },
  "setup.py": {
    rules: [
      ["... install|develop", "global-install", "python setup.py develop"],
      ["... upload|register", "publish", "python setup.py sdist upload"],
    ],
  },
  "spacy ipykernel nltk.downloader jupyter": {
    rules: [["... download|install|uninstall", "global-install", "python -m spacy download en"]],
  },
  "pre-commit": {
    rules: [
      ["install-hooks", "global-install", "pre-commit install-hooks"],
      ["clean|gc", "~/.cache/pre-commit", "pre-commit clean"],
    ],
  },
  "sphinx-build sphinx": {
    takesValue: "-b -M -c -D -A -t -j",
    outputs: "-d -w",
    rules: [["* *", writes(1, 2, { ifKnown: true }), "sphinx-build -b html docs /var/www"]],
  },
  coverage: {
    rules: [[
      "html|xml|json|lcov|annotate -d|-o *",
      writes(1, 2, { ifKnown: true }),
      "coverage html -d ~/report",
    ]],
  },
  "black isort autopep8 yapf rustfmt": {
    takesValue: "-l --line-length --config --edition --profile --settings-path",
    dryRun: "--check --diff --check-only",
    rules: [["", rewrites(), "black ../lib"]],
  },
  ruff: {
    takesValue: "--config --select --ignore",
    dryRun: "--check --diff",
    rules: [
      ["format", rewrites(1), "ruff format ../lib"],
      ["check --fix", rewrites(1), "ruff check --fix ../lib"],
    ],
  },
  "prettier eslint stylelint gofmt goimports shfmt clang-format rubocop": {
    takesValue: "--config -c --ignore-path --ext",
    prints: listsFiles,
    rules: [["--write|--fix|-w|-i|-a|-A|--autocorrect", rewrites(), "prettier --write ../site"]],
  },
  "create-app degit": {
    takesValue: "--template -t --example -e",
    rules: [["", writes(-1, undefined, { ifKnown: true }), "npx create-vite ../site"]],
  },
  biome: { rules: [["--write|--fix|--apply", rewrites(1), "biome format --write ../site"]] },
};

/** The rules that Bun shares with the other package managers. */
export const BUN_RULES: readonly Rule[] = [
  ["upgrade", "global-install", "bun upgrade"],
  ["a", "install", "bun a zod"],
  ...nodeRules("bun"),
  ...shorthand("bun").slice(0, 2),
];
