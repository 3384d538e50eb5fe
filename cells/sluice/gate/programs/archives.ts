/** Archivers, compressors and converters: each reads one place and writes another. */
import type { Call } from "../call.ts";
import { DOWNLOADED, NAME } from "../placeholders.ts";
import { type Family, type Judge, writes } from "../rule.ts";

const unpackInto = ({ analysis }: Call, folder = ".") =>
  void analysis.write(folder, { tree: true, ifKnown: folder === "." });

const tar: Judge = (call) => {
  const [first, ...rest] = call.args;
  // In the old style, `tar czf a.tgz src`, each letter that needs a value takes the next word.
  if (/^[A-Za-z]+$/.test(first ?? "")) {
    const spelled = [...first].flatMap((letter) =>
      "fCTXbIg".includes(letter) ? [`-${letter}`, rest.shift() ?? ""] : [`-${letter}`]
    );
    return call.run(["tar", ...spelled, ...rest]);
  }
  const archive = call.value("-f --file") ?? "-";
  const folders = call.values("-C --directory");
  if (call.has("-x --extract --get")) {
    if (call.has("-O --to-stdout")) {
      return call.read([archive]).includes(DOWNLOADED) ? DOWNLOADED : undefined;
    }
    for (const folder of folders.length > 0 ? folders : ["."]) unpackInto(call, folder);
  } else if (call.has("-c -r -u -A --create --append --update --delete --concatenate")) {
    if (archive !== "-") call.analysis.write(archive);
    if (!call.has("--remove-files")) return;
    for (const path of call.operands) {
      const source = folders[0] && path[0] !== "/" ? `${folders[0]}/${path}` : path;
      call.analysis.write(source, { tree: true });
    }
  }
};

const zip: Judge = (call) => {
  writes(0, 1)(call);
  if (call.has("-m --move")) writes(1, undefined, { tree: true })(call);
};

const compress: Judge = (call) => {
  writes(0, undefined, { tree: call.has("-r --recursive") })(call);
};

/** The last argument is the output. */
const convert: Judge = ({ args, analysis }) => {
  const last = args.at(-1) ?? "-";
  if (args.length > 1 && last[0] !== "-" && args.at(-2) !== "-i") {
    analysis.write(last.replace(/^\w{3,5}:(?!\/\/)/, ""), { ifKnown: true });
  }
};

const changeKeystore: Judge = (call) => {
  call.analysis.write(
    call.value("-keystore -destkeystore") ?? call.analysis.expandHome("~/.keystore"),
  );
};

export const ARCHIVES: Family = {
  "tar bsdtar": {
    fullyKnown: true,
    takesValue:
      "-f --file -C --directory -T --files-from -X --exclude --exclude-from -b -I --transform --strip-components --owner --group",
    outputs: "-g --listed-incremental",
    rules: [["", tar, "tar xzf node.tgz -C /usr/local"]],
  },
  zip: {
    fullyKnown: true,
    takesValue: "-P -n -t",
    outputs: "-O --out",
    dryRun: "--show-files",
    rules: [["", zip, "zip ../site.zip index.html"]],
  },
  unzip: {
    fullyKnown: true,
    takesValue: "-d -P",
    dryRun: "-l -t -p -c -v -z -Z",
    rules: [["*", (call) => unpackInto(call, call.value("-d")), "unzip fonts.zip -d ~/.fonts"]],
  },
  "7z 7za 7zz 7zr": {
    fullyKnown: true,
    joined: "-o -p -t -m -x -i",
    rules: [
      ["x|e", (call) => unpackInto(call, call.value("-o")), "7z x sdk.7z -o/opt/sdk"],
      ["a|u|d|rn", writes(1, 2), "7z a ~/backup.7z src"],
    ],
  },
  "zipfile tarfile": {
    rules: [
      [
        "-e|--extract",
        (call) => unpackInto(call, call.operands[1]),
        "python -m zipfile -e a.zip /opt",
      ],
      ["-c|--create", writes(0, 1), "python -m tarfile -c ~/a.tar src"],
    ],
  },
  jar: {
    outputs: "--file",
    rules: [
      ["c*f*|u*f* *", writes(1, 2), "jar cf ~/app.jar -C out ."],
      ["x*", "here", "cd ~ && jar xf app.jar"],
    ],
  },
  ar: { rules: [["*r*|*q*|*d* *", writes(1, 2), "ar rcs /usr/lib/libx.a x.o"]] },
  keytool: {
    singleDash: true,
    takesValue: "-keystore -destkeystore",
    rules: [[
      "-import*|-gen*|-delete",
      changeKeystore,
      "keytool -importcert -file ca.crt -keystore /etc/ssl/cacerts",
    ]],
  },
  unrar: { rules: [["x|e", (call) => unpackInto(call, call.operands[2]), "unrar x a.rar /opt/"]] },
  cpio: {
    takesValue: "-D --directory -F -H",
    outputs: "-O",
    dryRun: "-t --list",
    rules: [
      ["-i|--extract", (call) => unpackInto(call, call.value("-D --directory")), "cpio -i -D /opt"],
      ["-p", writes(0, 1, { tree: true }), "cpio -pdm /srv/copy"],
    ],
  },
  "gzip gunzip pigz bzip2 bunzip2 xz unxz lzma zstd unzstd lz4 brotli compress": {
    fullyKnown: true,
    takesValue: "-S --suffix -T",
    outputs: "-o --output",
    prints: (call) => call.read(call.operands),
    rules: [["!-c|--stdout|-l|--list|-t|--test|-o|--output", compress, "gzip /var/log/app.log"]],
  },
  "ffmpeg convert magick pdftotext pdfunite pdftoppm sox objcopy": {
    rules: [["!identify", convert, "ffmpeg -i demo.mov ~/Movies/demo.mp4"]],
  },
  "mogrify optipng jpegoptim": { rules: [["", convert, "mogrify -resize 50% ~/Pictures/a.png"]] },
  "pandoc iconv dot pdflatex": { outputs: "-o --output" },
  openssl: {
    singleDash: true,
    outputs: "-out -keyout",
    prints: (call) => call.operands[0] === "rand" ? `${NAME}\n` : call.unknownOutput,
  },
  "ssh-keygen": {
    takesValue: "-f -t -b -C -N -P -F -R -E -m -s -I -n -V -a -Y",
    dryRun: "-l -y -F -e -i -L -B -Q",
    rules: [
      [
        "-f",
        (call) => void call.analysis.write(call.analysis.expandHome(call.value("-f") ?? "")),
        "ssh-keygen -f ~/.ssh/ci",
      ],
      ["-R", "~/.ssh/known_hosts", "ssh-keygen -R build.example.org"],
      ["", "~/.ssh", "ssh-keygen -t ed25519"],
    ],
  },
  "gpg gpg2": {
    outputs: "-o --output",
    rules: [
      ["--send-keys|--send-key", "network-write", "gpg --send-keys 0A1B2C3D"],
      [
        "--import*|--recv-key*|--*gen*-key|--delete-*|--edit-key|--*sign-key !--homedir",
        "~/.gnupg",
        "gpg --import release.asc",
      ],
    ],
  },
};
