import { FAMILIES } from "../../../../cells/sluice/gate/programs/mod.ts";
import { assertEquals } from "../../../support/assert.js";
import { test } from "../../../support/testing.js";
import { categories, findings } from "./where.js";

const PROGRAMS = FAMILIES.flatMap(Object.entries);
const RULES = PROGRAMS.flatMap(([, program]) => program.rules ?? []);

function expectedCategory(effect) {
  if (effect === "pass") return undefined;
  if (effect === "global-install") return "install";
  return effect === "here" || /^[~/]/.test(effect) ? "outside-write" : effect;
}

test("each rule's example gets the rule's verdict", () => {
  const wrong = RULES.filter(([, effect, example]) => {
    const [category] = categories(example);
    if (typeof effect === "function") return category === undefined || category === "unreadable";
    return category !== expectedCategory(effect);
  });
  assertEquals(wrong.map(([, , example]) => example), []);
});

test("each rule's example is decided by that rule, and not by an earlier one", () => {
  const unreached = RULES.filter((rule) => {
    const effect = rule[1];
    let reached = false;
    Object.defineProperty(rule, 1, { configurable: true, get: () => (reached = true, effect) });
    findings(rule[2]);
    Object.defineProperty(rule, 1, { value: effect });
    return !reached;
  });
  assertEquals(unreached.map(([, , example]) => example), []);
});

test("each option that names an output is judged by its target", () => {
  const wrong = PROGRAMS.flatMap(([names, { outputs, leading }]) =>
    (outputs?.split(" ") ?? []).map((option) =>
      `${names.split(" ")[0]} ${leading ? "verb " : ""}${option} /srv/out x`
    )
  ).filter((line) => !findings(line).some(({ writes }) => writes?.includes("/srv/out")));
  assertEquals(wrong, []);
});

test("no program is in two tables", () => {
  const names = PROGRAMS.flatMap(([names]) => names.split(" "));
  assertEquals(names.filter((name, index) => names.indexOf(name) !== index), []);
});
