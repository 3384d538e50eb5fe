name: Publish

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yml

  jsr:
    needs: test
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: read
      # JSR takes the workflow's identity in place of a secret.
      id-token: write
    steps:
      - uses: actions/checkout@v6
      - uses: denoland/setup-deno@v2
        with:
          deno-version: 2.9.6
      - name: The tag names the package's version
        run: test "$GITHUB_REF_NAME" = "v$(jq -r .version deno.json)"
      # The job `test` has run `test:std`, on the @std packages that this one depends on.
      - run: deno run -A scripts/publish_jsr.ts

  # JSR can serve Node too, but it leaves `using` in the code, which Node 20 cannot read.
  npm:
    needs: jsr
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: read
      # npm takes the workflow's identity in place of a secret.
      id-token: write
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v6
        with:
          # Publishing with that identity needs npm 11.5.1, which Node 20 does not have.
          node-version: 24
      - run: npm ci --ignore-scripts
      # npm checks that the package names the repository that publishes it.
      - run: npm pkg set "repository.url=git+$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git"
      - run: npm publish --access public
