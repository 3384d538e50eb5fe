/** The machine itself: its packages, processes, services, disks, network and accounts. */
import { NAME, OWN_PID } from "../placeholders.ts";
import { always, type Family, type Judge, type Program, type Rule, when } from "../rule.ts";
import { lines } from "./readers.ts";

/** A line may signal the jobs that it started. */
const kill: Judge = ({ args, analysis }) => {
  const words = args.filter((arg) => arg !== "--");
  const named = words[0] === "-s" || words[0] === "-n";
  const flag = words[0]?.startsWith("-") ? words[0].slice(1) : undefined;
  const signal = named ? words[1] : flag;
  if (signal === "0" || signal === "l" || signal === "L") return;
  const signalWords = named ? 2 : Number(flag !== undefined);
  const targets = words.slice(signalWords);
  // Process 0 is the line's own group.
  const isOwn = (target: string) =>
    target[0] === "%" || target === "0" || target.replace(/^-/, "").trim() === OWN_PID;
  if (!targets.every(isOwn)) analysis.signal();
};

const signals: Judge = ({ analysis }) => analysis.signal();

const tmuxLine: Judge = (call) => {
  call.analysis.hold("system");
  const line = call.operands.slice(1).filter((word) => !/^(?:Enter|C-\w)$/.test(word)).join(" ");
  if (call.operands[0].startsWith("new") && line) call.analysis.shell.spawn(line, "");
};

const installs = (pattern: string, example: string): Rule => [pattern, "global-install", example];

const OPERATOR_VERBS = "apply|approve|undo|discard|restore|sync|review|break|again|shell";
/** Weir's own verbs that only the operator may use. */
const WEIR: Program = {
  takesValue: "--workspace --stage --config --cwd --timeout --id",
  rules: [
    [OPERATOR_VERBS, "system", "weir apply all"],
    ["sluice " + OPERATOR_VERBS, "system", "weir sluice undo"],
    ["run --allow|--review", "system", "weir run --allow 'git push'"],
    ["setup --write", "system", "weir setup codex --write"],
    ["jobs stop", "system", "weir jobs stop 2"],
    ["wslc start|rm", "system", "weir wslc rm weir-app"],
  ],
};

export const SYSTEM: Family = {
  weir: WEIR,
  "sudo doas su runuser pkexec run0 sudoedit visudo chroot nsenter runas gsudo": {
    rules: [["", "privilege", "sudo -i"]],
  },
  // Without a group and a command, it is ast-grep.
  sg: { rules: [["!run|scan|test|new|lsp -c", "privilege", "sg docker -c 'docker ps'"]] },
  "apt apt-get aptitude nala apt-fast": {
    takesValue: "-o -t -c",
    dryRun: "-s --simulate --just-print --no-act --print-uris",
    rules: [
      installs(
        "install|reinstall|remove|purge|update|*upgrade|auto*|clean|build-dep",
        "apt-get install jq",
      ),
    ],
  },
  "add-apt-repository apt-add-repository": {
    dryRun: "-L --list",
    rules: [installs("", "add-apt-repository ppa:a/b")],
  },
  "apt-key apt-mark": when("add|adv|del|hold|unhold|auto|manual", "apt-mark hold nginx"),
  dpkg: {
    dryRun: "--simulate --no-act",
    rules: [
      installs(
        "-i|--install|-r|--remove|-P|--purge|--configure|--add-architecture",
        "dpkg -i a.deb",
      ),
    ],
  },
  rpm: {
    dryRun: "-q --query --test",
    rules: [installs("-i|--install|-U|--upgrade|-e|--erase|--import", "rpm -Uvh a.rpm")],
  },
  "yum dnf microdnf tdnf zypper": {
    dryRun: "--assumeno",
    rules: [
      installs(
        "*install|in|remove|rm|erase|update|up|upgrade|dup|downgrade|autoremove|addrepo|ar|config-manager",
        "dnf install gcc",
      ),
      installs("group|module install|remove|enable", "dnf group install c-development"),
    ],
  },
  apk: { dryRun: "-s --simulate", rules: [installs("add|del|upgrade|update|fix", "apk add curl")] },
  "pacman yay paru": {
    dryRun: "-p --print",
    rules: [
      installs("-S|--sync !-s|-i|-l|-g", "pacman -Syu"),
      installs("-R|-U|--remove|--upgrade", "pacman -Rns jq"),
    ],
  },
  brew: {
    dryRun: "-n",
    rules: [
      ["services start|stop|restart|run|kill|cleanup", "system", "brew services start redis"],
      ["bundle check|list|dump", "pass", "brew bundle check"],
      installs(
        "install|reinstall|uninstall|remove|rm|upgrade|update|link|unlink|untap|bundle|cleanup|autoremove|pin|unpin",
        "brew upgrade",
      ),
      installs("tap|cask *", "brew tap a/b"),
    ],
    prints: () => lines([`/opt/homebrew/${NAME}`]),
  },
  "port snap flatpak pkg pkgin opkg choco winget scoop mas guix devbox eopkg": {
    rules: [
      installs(
        "install|add|uninstall|remove|delete|upgrade|update|refresh|selfupdate",
        "snap install go",
      ),
      ["push", "publish", "choco push tool.nupkg"],
    ],
  },
  "pkg_add pkg_delete emerge xbps-install xbps-remove": {
    dryRun: "-p --pretend --search",
    rules: [installs("", "pkg_add git")],
  },
  "nix-shell": {
    takesValue: "--run --command",
    rules: [[
      "--run|--command",
      (call) => call.analysis.shell.spawn(call.value("--run --command") ?? "", call.input),
      "nix-shell --run 'npm ci'",
    ]],
  },
  "nix-env": {
    rules: [installs("-i|--install|-e|--uninstall|-u|--upgrade", "nix-env -iA nixpkgs.jq")],
  },
  nix: {
    rules: [installs("profile install|add|remove|upgrade", "nix profile install nixpkgs#jq")],
  },

  kill: { fullyKnown: true, rules: [["", kill, "kill -9 4242"]] },
  "pkill killall killall5 skill kill-port killport fkill tree-kill": {
    dryRun: "-0 -l --list -h",
    takesValue: "-P --parent",
    // `pkill -P $$` and `pkill -P $!` end the line's own children.
    rules: [[`-P=${OWN_PID}`, "pass", "pkill -P $$"], ["", signals, "pkill node"]],
  },
  pgrep: {
    fullyKnown: true,
    takesValue: "-P --parent",
    prints: (call) => call.value("-P --parent") === OWN_PID ? lines([OWN_PID]) : call.unknownOutput,
  },
  ps: {
    fullyKnown: true,
    takesValue: "-o -p --pid --ppid",
    prints: (call) =>
      call.value("-p --pid --ppid") === OWN_PID ? lines([OWN_PID]) : call.unknownOutput,
  },
  fuser: { rules: [["-k|--kill", signals, "fuser -k 8080/tcp"]] },
  systemctl: when(
    "!status|show*|cat|list-*|is-*|get-*|help",
    "systemctl restart nginx",
    "-t --type --state -p --property -n --lines -o --output -H -M",
  ),
  "service rc-service invoke-rc.d": when("* !status|configtest", "service nginx reload"),
  "init-script": when("!status|configtest", "/etc/init.d/nginx restart"),
  "dockerd containerd sshd cron crond mysqld_safe": always("dockerd", "-t -T"),
  "rc-update update-rc.d chkconfig sv initctl": when("!status|show|list *", "rc-update add sshd"),
  supervisorctl: when(
    "!status|tail|pid|avail|version|help",
    "supervisorctl restart web",
    "-c -s -u -p",
  ),
  "pm2 forever": when(
    "start|stop*|restart*|reload|delete|del|kill|save|startup|resurrect|flush|scale",
    "pm2 restart api",
  ),
  "nginx openresty": { dryRun: "-t -T", version: "-v", rules: [["", "system", "nginx -s reload"]] },
  "apachectl apache2ctl httpd caddy pg_ctl pg_ctlcluster mysql.server": when(
    "... start|stop|restart|reload|graceful",
    "pg_ctlcluster 16 main start",
  ),
  crontab: { dryRun: "-l -T", rules: [["", "system", "crontab -r"]] },
  "at batch atrm systemd-run": always("at now + 5 minutes", "-l -c"),
  mount: {
    takesValue: "-t -o",
    rules: [["*", "system", "mount /dev/sdb1 /mnt"], ["-a|--all", "system", "mount -a"]],
  },
  "swapon losetup": when("*", "swapon /swapfile"),
  "umount swapoff mkswap mkfs mke2fs fsck e2fsck resize2fs wipefs cryptsetup fusermount sshfs lvcreate lvremove lvextend vgcreate pvcreate":
    always("umount /mnt"),
  "fdisk sfdisk gdisk parted": {
    dryRun: "-l --list",
    rules: [["", "system", "fdisk /dev/sdb"]],
  },
  "zfs zpool": when(
    "!list|info|status|get|iostat|history",
    "zfs destroy tank/a",
  ),
  "shutdown reboot halt poweroff telinit": {
    takesValue: "-h",
    rules: [["", "system", "shutdown -h now"]],
  },
  "useradd userdel usermod adduser deluser groupadd groupdel groupmod addgroup chpasswd gpasswd chsh chfn":
    always("usermod -aG docker dev"),
  passwd: always("passwd dev", "-S --status"),
  "renice certbot lp lpr wall": always("renice 10 -p 4242"),
  "modprobe insmod rmmod depmod ldconfig update-ca-certificates update-ca-trust update-grub update-initramfs locale-gen update-locale dpkg-reconfigure setenforce setsebool setcap a2enmod a2dismod a2ensite a2dissite nix-collect-garbage":
    always("modprobe overlay", "-p --print-cache"),
  "update-alternatives alternatives": when(
    "--install|--set|--remove*|--config|--auto",
    "update-alternatives --set editor /bin/vi",
  ),
  sysctl: {
    rules: [
      ["-w|-p|--system|--load", "system", "sysctl -p"],
      ["... *=*", "system", "sysctl vm.swappiness=1"],
    ],
  },
  "iptables ip6tables": when(
    "-A|-D|-I|-R|-F|-X|-N|-P|-Z|--append|--delete|--insert|--flush|--policy",
    "iptables -F",
    "-j -m -p -t",
  ),
  "iptables-restore": always("iptables-restore"),
  "ufw nft": when("!status|list|show|version|app", "ufw allow 22"),
  "firewall-cmd": when(
    "--add-*|--remove-*|--set-*|--reload|--new-*",
    "firewall-cmd --add-port=80/tcp",
  ),
  pfctl: when("-e|-d|-f|-F", "pfctl -e"),
  "ip route tc nmcli ifconfig wg-quick tailscale": when(
    "... add|del|delete|set|flush|change|replace|up|down|modify|on|off|connect|disconnect|logout",
    "ip link set eth0 down",
  ),
  "hostnamectl timedatectl localectl loginctl": when(
    "set-*|enable-*|disable-*|terminate-*|kill-*",
    "timedatectl set-timezone UTC",
  ),
  hostname: { ...when("*", "hostname build-1"), prints: () => lines([NAME]) },
  date: {
    ...when("-s|--set", "date -s 12:00", "-d -r -f -v"),
    joined: "-I",
    fullyKnown: true,
    prints: () => lines([NAME]),
  },
  journalctl: when("--vacuum-*|--rotate|--flush", "journalctl --vacuum-time=2d"),
  "gsettings dconf": when("write|set|reset*|load", "dconf reset -f /"),
  mkcert: { singleDash: true, rules: [["-install|-uninstall", "system", "mkcert -install"]] },
  "ssh-add": when("!-l|-L", "ssh-add -D"),
  "xdg-settings xdg-mime": when("set|default|install", "xdg-mime default vim.desktop text/plain"),
  "rabbitmqctl nodetool": when("!list_*|*status|info|help|version", "rabbitmqctl purge_queue jobs"),
  "chezmoi home-manager yadm": {
    dryRun: "-n",
    rules: [
      ["... push", "publish", "yadm push origin main"],
      ["apply|update|switch|init|pull|checkout|reset|destroy|purge", "~", "chezmoi apply"],
    ],
  },
  screen: when("-X|-d", "screen -dmS dev npm start"),
  direnv: { rules: [["allow|deny", "~/.local/share/direnv", "direnv allow"]] },
  tmux: {
    takesValue: "-t -s -n -c -L -S -x -y",
    rules: [
      ["kill-*|send*", "system", "tmux kill-server"],
      ["new*", tmuxLine, "tmux new -d 'npm start'"],
    ],
  },
};
