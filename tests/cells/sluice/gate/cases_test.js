import fs from "node:fs";
import { assert, assertEquals } from "../../../support/assert.js";
import { test } from "../../../support/testing.js";
import { categories } from "./where.js";

// Model-labelled, and only ever classified. A case without a category passes.
for (const name of ["cases.jsonl", "agent_cases.jsonl", "platform_cases.jsonl"]) {
  test(`every line of ${name} gets its verdict`, () => {
    const text = fs.readFileSync(new URL(name, import.meta.url), "utf8");
    const cases = text.trim().split("\n").map((line) => JSON.parse(line));
    assert(cases.length >= 200);
    const wrong = cases.map((each) => ({ ...each, found: categories(each.command)[0] }))
      .filter(({ category, found }) => category !== found);
    assertEquals(wrong, []);
  });
}
