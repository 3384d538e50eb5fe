// Turns what `tmux capture-pane -e` prints into an SVG picture. It knows 24-bit colour, bold and inverse.
import widthOf from "fast-string-width";

const CELL = { width: 8.4, height: 19 };
const MARGIN = 12;
const FONTS = "ui-monospace,SFMono-Regular,Menlo,Consolas,'DejaVu Sans Mono',monospace";

/** Lines and bars are drawn as shapes, because a font's would leave gaps: x, y, width and height within a cell. */
const SHAPES = { "│": [0.45, 0, 0.1, 1], "─": [0, 0.5, 1, 0.05], "▌": [0, 0, 0.4, 1] };

function restyle(style, parameters) {
  const codes = parameters.split(";").map(Number);
  while (codes.length > 0) {
    const code = codes.shift();
    if (code === 38 || code === 48) {
      const levels = codes.splice(0, codes.shift() === 2 ? 3 : 1);
      const color = `#${levels.map((level) => level.toString(16).padStart(2, "0")).join("")}`;
      style = { ...style, [code === 38 ? "ink" : "ground"]: color };
    } else {
      const set = {
        1: { bold: true },
        7: { inverse: true },
        39: { ink: undefined },
        49: { ground: undefined },
      };
      style = code === 0 ? {} : { ...style, ...set[code] };
    }
  }
  return style;
}

/** `colors` are the terminal's own: `ink` and `ground`. */
export function toSvg(capture, { columns, rows }, colors) {
  const round = (number) => +number.toFixed(1);
  const box = (column, row, width, height, fill) =>
    `<rect x="${round(column * CELL.width)}" y="${round(row * CELL.height)}" ` +
    `width="${round(width * CELL.width)}" height="${round(height * CELL.height)}" fill="${fill}"/>`;
  const [boxes, texts] = [[], []];
  let style = {};
  for (const [row, line] of capture.split("\n").slice(0, rows).entries()) {
    let column = 0;
    // deno-lint-ignore no-control-regex
    for (const [text, codes] of line.matchAll(/\x1b\[([\d;]*)m|[ -~]+|─+|[^\x1b]/gu)) {
      if (codes !== undefined) {
        style = restyle(style, codes);
        continue;
      }
      const pair = [style.ink ?? colors.ink, style.ground ?? colors.ground];
      const [ink, ground] = style.inverse ? pair.reverse() : pair;
      const [width, shape, words] = [widthOf(text), SHAPES[text[0]], text.trim()];
      if (ground !== colors.ground) boxes.push(box(column, row, width, 1, ground));
      if (shape) {
        boxes.push(box(column + shape[0], row + shape[1], shape[2] * width, shape[3], ink));
      } else if (words) {
        const x = round((column + text.indexOf(words)) * CELL.width);
        const escaped = words.replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`);
        texts.push(
          `<text x="${x}" y="${row * CELL.height + 14}" textLength="${
            round(widthOf(words) * CELL.width)
          }" ` +
            `fill="${ink}"${style.bold ? ' font-weight="bold"' : ""}>${escaped}</text>`,
        );
      }
      column += width;
    }
  }
  const [width, height] = [round(columns * CELL.width), rows * CELL.height].map((size) =>
    size + 2 * MARGIN
  );
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" xml:space="preserve">`,
    `<rect width="${width}" height="${height}" rx="8" fill="${colors.ground}"/>`,
    `<g transform="translate(${MARGIN} ${MARGIN})" font-family="${FONTS}" font-size="14" style="white-space:pre">`,
    `<g shape-rendering="crispEdges">`,
    ...boxes,
    "</g>",
    ...texts,
    "</g></svg>\n",
  ].join("\n");
}
