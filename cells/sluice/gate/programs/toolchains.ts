/** The compilers, build tools and package managers of the other languages. */
import { type Family, type Judge, rewrites, runs, writes } from "../rule.ts";
import { resetRule } from "./migrations.ts";
import { runsLinesOf } from "./runners.ts";

/** `make install` writes below its prefix. Without one, it installs for the whole system. */
const installBuild: Judge = (call) => {
  const prefix = (name: RegExp) =>
    call.operands.find((operand) => name.test(operand))?.replace(/^\w+=/, "");
  const folder = prefix(/^DESTDIR=/) ?? call.analysis.scope.exported("DESTDIR") ??
    prefix(/^prefix=/i) ?? call.value("--prefix --destdir") ?? call.analysis.installPrefix;
  if (folder) call.analysis.write(call.analysis.expandHome(folder));
  else call.analysis.hold("install", { writes: "anywhere" });
};

const configureBuild: Judge = (call) => {
  const prefix = call.value("--prefix --install-prefix") ??
    call.values("-D").find((each) => each.startsWith("CMAKE_INSTALL_PREFIX"))?.replace(/^.*?=/, "");
  if (prefix) call.analysis.installPrefix = call.analysis.resolve(call.analysis.expandHome(prefix));
};

const skipToolchain: Judge = ({ path, args, run }) => run([path, ...args.slice(1)]);

export const TOOLCHAINS: Family = {
  cargo: {
    takesValue:
      "-p --package --manifest-path --config -Z --color --features --target --bin -s --shell",
    directory: "-C",
    outputs: "--target-dir",
    rules: [
      ["+* *", skipToolchain, "cargo +beta publish"],
      ["install --list", "pass", "cargo install --list"],
      ["install|uninstall|binstall|install-update", "global-install", "cargo install ripgrep"],
      ["add|remove|rm|update|upgrade|fetch", "install", "cargo add serde"],
      ["publish|yank", "publish", "cargo publish -p core"],
      ["workspaces|ws publish", "publish", "cargo workspaces publish"],
      ["release -x|--execute", "publish", "cargo release patch --execute"],
      ["owner -a|--add|-r|--remove", "network-write", "cargo owner --add ana"],
      ["login|logout", "~/.cargo/credentials.toml", "cargo login"],
      ["new|init *", writes(1, 2), "cargo new ../tool"],
      resetRule("sqlx database|db drop|reset", "cargo sqlx database reset"),
      ["fmt --check", "pass", "cd ../lib && cargo fmt --check"],
      ["watch", runsLinesOf("-s --shell"), "cargo watch -s 'git push'"],
      [
        "build|b|clean|fmt|fix|doc|package|vendor|generate-lockfile",
        "here",
        "cd ../lib && cargo clean",
      ],
    ],
  },
  rustup: {
    rules: [
      ["+* *", skipToolchain, "rustup +beta component add miri"],
      ["install|uninstall|update|upgrade", "global-install", "rustup update"],
      [
        "toolchain|component|target|self add|install|remove|uninstall|update|link",
        "global-install",
        "rustup target add wasm32-wasip1",
      ],
      ["default *", "global-install", "rustup default nightly"],
      ["override|set !list", "~/.rustup", "rustup override set nightly"],
    ],
  },
  go: {
    singleDash: true,
    directory: "-C",
    outputs: "-o -coverprofile -cpuprofile -memprofile",
    dryRun: "-n",
    rules: [
      ["install", "global-install", "go install example.org/tool@latest"],
      ["get", "install", "go get -u ./..."],
      ["mod download", "install", "go mod download"],
      ["run *@*", "install", "go run example.org/tool@v1"],
      ["env -w|-u", "~/.config/go/env", "go env -w GOFLAGS=-mod=mod"],
      ["clean -modcache|-cache", "~/go", "go clean -modcache"],
      ["build ... *...", "pass", "cd ../lib && go build ./..."],
      ["build !-o", "here", "cd ../lib && go build"],
      ["mod edit -json|-print", "pass", "cd ../lib && go mod edit -json"],
      ["mod|fmt|generate !graph|why|verify", "here", "cd ../lib && go mod tidy"],
    ],
  },
  gem: {
    rules: [
      ["install|i|uninstall|update|cleanup|pristine", "global-install", "gem install rails"],
      ["push|yank", "publish", "gem yank lib -v 1.0.0"],
      ["owner -a|--add|-r|--remove", "network-write", "gem owner lib -a ana"],
      ["sources -a|--add|-r|--remove", "~/.gemrc", "gem sources -a https://example.org"],
    ],
  },
  "bundle bundler": {
    takesValue: "-j --jobs --path",
    rules: [
      ["$ !-v|--version", "global-install", "bundle"],
      ["install|update|add|remove|clean", "global-install", "bundle install"],
      ["config ... * --global", "~/.bundle/config", "bundle config set --global jobs 4"],
    ],
  },
  rake: {
    rules: [
      resetRule(
        "... db:drop*|db:reset*|db:purge*|db:truncate_all|db:schema:load*|db:migrate:reset|db:seed:replant",
        "rake db:drop",
      ),
      ["release", "publish", "rake release"],
      ["install", "global-install", "rake install"],
    ],
  },
  "composer composer.phar": {
    directory: "-d --working-dir",
    rules: [
      ["global install|require|remove|update", "global-install", "composer global require a/b"],
      ["self-update|selfupdate", "global-install", "composer self-update"],
      [
        "install|i|require|req|remove|rm|update|u|upgrade|reinstall|create-project",
        "install",
        "composer require a/b",
      ],
      ["config * * -g|--global", "~/.composer", "composer config -g process-timeout 900"],
      ["clear-cache|clearcache", "~/.composer", "composer clear-cache"],
    ],
  },
  "symfony sail": {
    rules: [
      ["composer|npm|yarn|php|artisan|console", runs(0), "symfony composer require twig"],
      ["up|down|stop|restart|build", "system", "sail up -d"],
      ["deploy|cloud:deploy|cloud:push", "publish", "symfony deploy"],
    ],
  },
  "mvn mvnw mvnd": {
    singleDash: true,
    outputs: "-l --log-file",
    takesValue: "-pl --projects -f --file -P -s -T",
    rules: [
      [
        "... deploy|deploy:*|*:deploy|release:perform|release:prepare|jib:build",
        "publish",
        "mvn clean deploy",
      ],
      ["... install|install:*|dependency:get", "global-install", "mvn -pl core install"],
      resetRule("... flyway:clean|liquibase:dropAll", "mvn flyway:clean"),
      ["... clean|compile|package", "here", "cd ../lib && mvn package"],
    ],
  },
  "gradle gradlew sbt lein mill": {
    takesValue: "-x --exclude-task --tests --task",
    directory: "-p --project-dir",
    dryRun: "-m",
    rules: [
      ["... *publish*Local*|*publishM2|install", "global-install", "gradle publishToMavenLocal"],
      [
        "... publish*|*:publish*|+publish*|*Publish|uploadArchives|jib|*:jib|deploy|ci-release",
        "publish",
        "./gradlew :lib:publish",
      ],
      resetRule("... flywayClean|*:flywayClean|dropAll", "gradle flywayClean"),
      ["--publishImage", "publish", "gradle bootBuildImage --publishImage"],
      ["... build|clean|assemble", "here", "gradle -p ../lib build"],
    ],
  },
  "dotnet nuget paket": {
    outputs: "-o --output",
    rules: [
      resetRule("ef database drop", "dotnet ef database drop -f"),
      resetRule("ef database update 0", "dotnet ef database update 0"),
      ["nuget push|delete", "publish", "dotnet nuget push lib.nupkg"],
      ["push", "publish", "nuget push lib.nupkg"],
      [
        "tool|workload|new install|uninstall|update|restore",
        "global-install",
        "dotnet tool install -g dotnet-ef",
      ],
      ["add|remove ... package", "install", "dotnet add Api package Serilog"],
      ["package add|remove|update", "install", "dotnet package add Serilog"],
      ["restore|install|update", "install", "dotnet restore"],
      [
        "nuget add|remove|update|enable|disable",
        "~/.nuget",
        "dotnet nuget add source https://example.org",
      ],
      ["nuget locals -c|--clear", "~/.nuget", "dotnet nuget locals all --clear"],
      [
        "user-secrets set|remove|clear",
        "~/.microsoft/usersecrets",
        "dotnet user-secrets set Key x",
      ],
      ["build|publish|pack|clean !-o|--output", "here", "cd ../lib && dotnet build"],
      ["dev-certs --trust|--clean", "system", "dotnet dev-certs https --trust"],
    ],
  },
  "mix rebar3 gleam": {
    rules: [
      ["deps.get|deps.update|get-deps|add", "install", "mix deps.get"],
      ["local.hex|local.rebar|archive.install|escript.install", "global-install", "mix local.hex"],
      resetRule("... ecto.drop|ecto.reset|ash.reset", "mix ecto.reset"),
      ["hex.publish|publish", "publish", "mix hex.publish"],
    ],
  },
  "dart flutter": {
    rules: [
      ["pub get|add|remove|upgrade|downgrade", "install", "flutter pub get"],
      ["pub global activate|deactivate", "global-install", "dart pub global activate melos"],
      ["upgrade", "global-install", "flutter upgrade"],
      ["pub publish", "publish", "dart pub publish"],
    ],
  },
  "pod carthage swift": {
    rules: [
      ["install|update|bootstrap", "install", "pod install"],
      ["package update|resolve", "install", "swift package update"],
      ["trunk|repo push", "publish", "pod trunk push"],
      ["trunk delete|deprecate", "network-write", "pod trunk delete Lib 1.0.0"],
      ["build", "here", "cd ../lib && swift build"],
    ],
  },
  "cabal stack opam luarocks nimble conan vcpkg pecl pear raco spack tlmgr jbang shards cs": {
    rules: [
      ["install|uninstall|remove|update|upgrade", "global-install", "opam install dune"],
      ["app install|uninstall", "global-install", "jbang app install tool@org"],
      ["upload|publish", "publish", "cabal upload dist/lib.tar.gz"],
    ],
  },
  "cpan cpanm sdkmanager": {
    dryRun: "--info --list --list_installed",
    version: "-v",
    rules: [["*", "global-install", "cpanm JSON::XS"]],
  },
  "make ninja": {
    takesValue: "-f --file -I -o -W",
    joined: "-j -l",
    directory: "-C --directory",
    dryRun: "-n --just-print -q --question",
    version: "-v",
    rules: [
      ["... install|uninstall|altinstall", installBuild, "make install"],
      ["", "here", "make -C ../lib"],
    ],
  },
  cmake: {
    takesValue: "--prefix --install-prefix -S -G -D -t --target",
    outputs: "-B --build",
    rules: [
      [
        "-E remove*|rm|make_directory|touch|rename",
        writes(1, undefined, { tree: true }),
        "cmake -E rm -r /opt/a",
      ],
      ["-E copy*|create_symlink", writes(-1), "cmake -E copy a /opt/a"],
      ["--install|--target=install|-t=install", installBuild, "cmake --install build"],
      ["", configureBuild, "cmake -DCMAKE_INSTALL_PREFIX=/opt/a . && make install"],
    ],
  },
  "meson configure": {
    takesValue: "--destdir --prefix -C",
    rules: [
      ["install", installBuild, "meson install -C build"],
      ["", configureBuild, "./configure --prefix=/opt/a && make install"],
    ],
  },
  "cc c++ gcc g++ clang clang++ rustc ld as gfortran nvcc swiftc ghc emcc": {
    singleDash: true,
    outputs: "-o --out-dir -MF",
    rules: [[
      "... *.c|*.cc|*.cpp|*.rs|*.swift !-o|--out-dir|-E|-M|-MM|-fsyntax-only",
      "here",
      "cd ../lib && gcc -c a.c",
    ]],
  },
  "vite next nuxt nuxi gatsby parcel rspack rsbuild remix react-scripts jekyll mdbook zig wasm-pack":
    {
      rules: [[
        "build|generate !--outDir|--out-dir|--dist-dir|-d|--destination",
        "here",
        "cd ../site && vite build",
      ]],
    },
  "webpack webpack-cli tsup tsdown unbuild pyinstaller": {
    outputs: "-o -d --distpath",
    version: "-v",
    rules: [["!-o|-d|--output-path|--out-dir|--distpath", "here", "cd ../site && webpack"]],
  },
  "rollup swc babel ncc": { outputs: "-o -d --file --dir" },
  javac: {
    singleDash: true,
    outputs: "-d",
    rules: [["* !-d", "here", "cd ../lib && javac A.java"]],
  },
  "sass lessc": {
    takesValue: "-I --load-path -s --style",
    rules: [["* *", writes(1, 2, { ifKnown: true }), "sass a.scss ../site/a.css"]],
  },
  tsc: {
    outputs: "--outDir --outFile --declarationDir",
    rules: [["!--noEmit|--outDir|--showConfig|-v|--version", "here", "cd ../lib && tsc"]],
  },
  "taplo stylua dprint": {
    dryRun: "--check",
    rules: [["fmt|format", rewrites(1), "taplo fmt ../lib"]],
  },
  "code code-insiders cursor codium": {
    rules: [[
      "--install-extension|--uninstall-extension",
      "global-install",
      "code --install-extension a.b",
    ]],
  },
};
