/** The tools of macOS and Xcode. */
import { always, type Family, type Judge, when, writes } from "../rule.ts";
import { isReadable } from "./interpreters.ts";

/** AppleScript that acts on an application or on the machine, and does not only ask or show. */
const ACTS =
  /\b(?:quit|delete|empty|move|duplicate|make new|keystroke|key code|click|restart|shut down|log out|sleep|send|set volume|do script|eject|close|set (?:the )?[\w ]{1,40} of [^\n]{1,80} to|set (?:dark mode|picture|desktop picture) to)\b/i;
const SHELL_SCRIPT = /\b(?:do shell script |doShellScript\()(["'])((?:\\.|(?!\1)[^\\])*)\1/gi;

const osascript: Judge = (call) => {
  const { analysis } = call;
  const code = call.values("-e").join("\n") || call.read(call.operands.slice(0, 1));
  if (!isReadable(call, code)) return;
  if (/administrator ?privileges/i.test(code)) analysis.hold("privilege");
  for (const [, , line] of code.matchAll(SHELL_SCRIPT)) {
    analysis.shell.spawn(line.replace(/\\(.)/g, "$1"), "");
  }
  if (ACTS.test(code.replace(/"(?:\\.|[^"\\])*"/g, '""'))) {
    analysis.hold("system", { why: "controls an application or this machine", alwaysAsk: true });
  }
};

const plistBuddy: Judge = (call) => {
  const commands = call.values("-c").join("\n") || call.input;
  if (/^\s*(?:set|add|delete|clear|copy|merge|import)\b/im.test(commands)) writes(-1)(call);
};

/** `defaults` changes a file if its domain is a path, and the user's preferences otherwise. */
const defaults: Judge = ({ operands: [, domain = ""], analysis }) => {
  if (domain.includes("/") && analysis.files.inWorkspace(analysis.resolve(domain))) return;
  analysis.hold("system");
};

export const MACOS: Family = {
  osascript: {
    takesValue: "-e -l -s",
    rules: [["", osascript, `osascript -e 'quit app "Mail"'`]],
  },
  defaults: {
    singleDash: true,
    takesValue: "-host",
    rules: [["write|delete|rename|import", defaults, "defaults write com.apple.dock autohide 1"]],
  },
  plutil: {
    singleDash: true,
    takesValue: "-convert -extract -e",
    outputs: "-o",
    rules: [
      ["-replace|-insert|-remove|-create !-o", writes(-1), "plutil -remove Key ~/a.plist"],
      ["-convert !-o", writes(), "plutil -convert xml1 ~/a.plist"],
    ],
  },
  plistbuddy: {
    takesValue: "-c",
    rules: [["", plistBuddy, "/usr/libexec/PlistBuddy -c 'Set :A 1' ~/a.plist"]],
  },
  "altool notarytool itmstransporter": {
    singleDash: true,
    takesValue: "-m",
    rules: [
      ["--upload-*|--notarize-app|-m=upload", "publish", "xcrun altool --upload-app -f app.ipa"],
      ["submit", "publish", "xcrun notarytool submit app.zip --wait"],
      ["store-credentials", "system", "xcrun notarytool store-credentials ci"],
    ],
  },
  "simctl devicectl": {
    takesValue: "--set -d --device",
    rules: [
      ["io * screenshot|recordVideo *", writes(-1), "xcrun simctl io booted screenshot ~/a.png"],
      ["... list*|info|help|getenv|get_app_container|appinfo|bootstatus", "pass", "simctl list"],
      ["*", "system", "xcrun simctl erase all"],
    ],
  },
  xcodebuild: {
    singleDash: true,
    outputs: "-derivedDataPath -exportPath -resultBundlePath",
    rules: [
      [
        "-downloadPlatform|-downloadAllPlatforms|-runFirstLaunch",
        "global-install",
        "xcodebuild -downloadPlatform iOS",
      ],
      ["-license accept", "system", "xcodebuild -license accept"],
    ],
  },
  "softwareupdate xcode-select": {
    rules: [
      ["-i|--install|--install-rosetta", "global-install", "xcode-select --install"],
      ["-s|--switch|-r|--reset|--schedule", "system", "xcode-select -s /Applications/Xcode.app"],
    ],
  },
  codesign: {
    takesValue: "-s --sign -i --identifier -o --options --entitlements --keychain",
    rules: [[
      "-s|--sign|--remove-signature",
      writes(0, undefined, { tree: true }),
      "codesign -fs - /Applications/A.app",
    ]],
  },
  "stapler setfile install_name_tool dot_clean pkgbuild productbuild productsign screencapture": {
    singleDash: true,
    rules: [["!validate", writes(-1, undefined, { ifKnown: true }), "screencapture -x ~/a.png"]],
  },
  sips: {
    outputs: "-o --out",
    rules: [["!-g|--getProperty|-o|--out", writes(-1), "sips -Z 64 ~/Pictures/a.png"]],
  },
  "lipo textutil": { singleDash: true, outputs: "-output" },
  hdiutil: {
    singleDash: true,
    takesValue: "-srcfolder -volname -format -fs -size",
    outputs: "-o",
    rules: [
      ["create", writes(-1), "hdiutil create -srcfolder dist ~/a.dmg"],
      ["!info|imageinfo|verify|checksum|convert|help", "system", "hdiutil attach a.dmg"],
    ],
  },
  diskutil: {
    rules: [
      ["... list*|info*|verify*|activity", "pass", "diskutil apfs list"],
      ["*", "system", "diskutil eraseDisk APFS Disk disk2"],
    ],
  },
  tmutil: when(
    "!list*|latestbackup|status|currentphase|destinationinfo|isexcluded|compare|machinedirectory|uniquesize|version|help",
    "tmutil delete -d /Volumes/Backup -t 2025-01-01-000000",
  ),
  security: when(
    "add-*|delete-*|remove-*|import|set-*|create-*|lock-keychain|unlock-keychain|authorizationdb",
    "security add-trusted-cert ca.pem",
  ),
  "csrutil fdesetup profiles tccutil kmutil systemextensionsctl asr log shortcuts": when(
    "enable|disable|clear|reset|add|install|uninstall|remove|renew|load|unload|restore|erase|config|run",
    "tccutil reset All",
  ),
  dscl: {
    singleDash: true,
    rules: [
      ["-create|-delete|-append|-merge|-change|-passwd", "system", "dscl . -delete /Users/a"],
      ["* create|delete|append|merge|change|passwd", "system", "dscl . create /Users/a"],
    ],
  },
  "spctl pkgutil sysadminctl dscacheutil dseditgroup socketfilterfw lsregister duti": {
    singleDash: true,
    rules: [[
      "--*-disable|--*-enable|--add|--remove|--disable|--enable|--forget|--set*|-addUser|-deleteUser|-resetPasswordFor|-flushcache|-o|-kill|-s",
      "system",
      "spctl --master-disable",
    ]],
  },
  mdutil: when("-i|-E|-X|-d", "mdutil -E /"),
  nvram: {
    rules: [["-d|-c|-f", "system", "nvram -c"], ["*=*", "system", "nvram boot-args=-v"]],
  },
  "kextload kextunload bless purge createhomedir": always("kextunload -b org.example.driver"),
  installer: {
    singleDash: true,
    dryRun: "-pkginfo -volinfo -dominfo -showChoicesXML -query",
    rules: [["-pkg|-package", "global-install", "installer -pkg tool.pkg -target /"]],
  },
  pmset: when("* !-g", "pmset -a sleep 0"),
  launchctl: when("!list|print*|getenv|version|help|blame|dumpstate", "launchctl load agent.plist"),
  "networksetup scutil systemsetup": {
    singleDash: true,
    rules: [["-set*|--set", "system", "scutil --set HostName a"]],
  },
};
