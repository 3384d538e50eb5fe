const isSpace = (byte: number) => byte === 0x20 || byte === 0x09 || byte === 0x0a || byte === 0x0d;

/** Every byte of a character beyond ASCII counts as a letter. */
const isInWord = (byte: number) => byte >= 0x80 || /\w/.test(String.fromCharCode(byte));

/** Whether two texts differ only in spaces, tabs and line breaks, without joining or splitting a word. */
export function differsInWhitespace(a: Uint8Array, b: Uint8Array): boolean {
  for (let i = 0, j = 0, previous = 0x20;; previous = a[i], i++, j++) {
    const [fromI, fromJ] = [i, j];
    while (isSpace(a[i])) i++;
    while (isSpace(b[j])) j++;
    if (a[i] !== b[j]) return false;
    if (i >= a.length) return true;
    const hasGapOnOneSide = i > fromI !== j > fromJ;
    if (hasGapOnOneSide && isInWord(previous) && isInWord(a[i])) return false;
  }
}
