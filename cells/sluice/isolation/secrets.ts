/** What the word `secrets` in the `hide` setting stands for. */

/** Where one family of programs keeps its credentials, spelled as in `hide`. */
export interface Store {
  /** A line that names one of these programs still gets the store. */
  clients: string[];
  entries: string[];
}

const store = (clients: string, entries: string): Store => ({
  clients: clients.split(/\s+/).filter(Boolean),
  entries: entries.split(/\s+/),
});

export const SECRETS: readonly Store[] = [
  store("git gh glab ssh scp sftp rsync ssh-add ssh-keygen", "~/.ssh $SSH_AUTH_SOCK"),
  store("git gpg gpg2 gpgconf", "~/.gnupg"),
  store("git", "~/.git-credentials ~/.config/git/credentials ~/.cache/git/credential"),
  store("git curl wget go pip pip3 uv", "~/.netrc"),
  // git asks these two for a password when they are its credential helper.
  store("git gh", "~/.config/gh $GH_TOKEN $GITHUB_TOKEN $GH_ENTERPRISE_TOKEN"),
  store("git glab", "~/.config/glab-cli $GITLAB_TOKEN"),
  store(
    "aws sam cdk terraform tofu pulumi kubectl helm",
    "~/.aws $AWS_ACCESS_KEY_ID $AWS_SECRET_ACCESS_KEY $AWS_SESSION_TOKEN",
  ),
  store(
    "gcloud gsutil bq terraform tofu pulumi kubectl helm",
    "~/.config/gcloud $GOOGLE_APPLICATION_CREDENTIALS",
  ),
  store("az terraform tofu pulumi", "~/.azure $AZURE_CLIENT_SECRET $ARM_CLIENT_SECRET"),
  store("terraform tofu", "~/.terraform.d/credentials.tfrc.json $TF_TOKEN_*"),
  store("kubectl helm kustomize k9s", "~/.kube"),
  store("docker podman", "~/.docker/config.json ~/.config/containers/auth.json"),
  store("vault", "~/.vault-token $VAULT_TOKEN"),
  store(
    "npm npx pnpm yarn bun corepack",
    "~/.npmrc ~/.yarnrc.yml ~/.config/pnpm/rc $NPM_TOKEN $NODE_AUTH_TOKEN $YARN_NPM_AUTH_TOKEN",
  ),
  store("cargo", "~/.cargo/credentials ~/.cargo/credentials.toml $CARGO_REGISTR*_TOKEN"),
  store("twine uv poetry", "~/.pypirc $TWINE_PASSWORD $UV_PUBLISH_TOKEN"),
  store("gem bundle", "~/.gem/credentials ~/.local/share/gem/credentials $GEM_HOST_API_KEY"),
  store("mvn mvnw", "~/.m2/settings.xml ~/.m2/settings-security.xml"),
  store("psql pg_dump pg_restore", "~/.pgpass $PGPASSWORD"),
  store("mysql mysqldump", "~/.my.cnf $MYSQL_PWD"),
  store("hf huggingface-cli", "~/.cache/huggingface/token $HF_TOKEN"),
  store("pass", "~/.password-store"),
  // The logins of coding agents.
  store(
    "",
    `~/.claude/.credentials.json ~/.claude.json ~/.codex/auth.json ~/.gemini/oauth_creds.json
     ~/.local/share/opencode/auth.json ~/.pi/agent/auth.json`,
  ),
  store(
    "",
    "~/.local/share/keyrings $*_TOKEN $*_API_KEY $*_SECRET $*_SECRET_KEY $*_PASSWORD $*_PRIVATE_KEY",
  ),
];
