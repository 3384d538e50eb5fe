import process from "node:process";
import { assert } from "./assert.js";
import { test } from "./testing.js";

/** Runs `action`, which must throw or reject, and returns the error. */
export async function failure(action) {
  try {
    await action();
  } catch (error) {
    return error;
  }
  throw new Error("Expected a failure, and there was none");
}

export function assertIncludes(text, part) {
  assert(text.includes(part), `Expected ${JSON.stringify(part)} in:\n${text}`);
}

/** `test`, or a skip that states its reason when `reason` is given. */
export function testUnless(reason) {
  return reason ? (name, fn) => test.skip(`${name} (skipped: ${reason})`, fn) : test;
}

/** Why a slow test is skipped, if it is: `npm test` leaves those out, except in CI. */
export const SLOW = process.env.WEIR_TEST_QUICK && !process.env.WEIR_TEST_STRICT
  ? 'slow, so "deno task test" runs it'
  : undefined;

export const slowTest = testUnless(SLOW);

/** Waits until `probe` gives something truthy, and returns it. The limit only ends a hang. */
export async function until(probe, what = String(probe)) {
  for (const end = Date.now() + 30_000; Date.now() < end;) {
    const found = await probe();
    if (found) return found;
    await new Promise((resolve) => setTimeout(resolve, 10));
  }
  throw new Error(`Gave up waiting for ${what}`);
}
