// A small project, and what an agent makes of it.
export const BEFORE = {
  "README.md": "# Shop\n\nA cart and a checkout.\n",
  "package.json": '{\n  "name": "shop",\n  "version": "1.4.0",\n  "type": "module"\n}\n',
  "src/cart.ts": `import { type Item, priceOf } from "./catalog.ts";

/** What a customer is about to buy. */
export class Cart {
  items: Item[] = [];

  add(item: Item) {
    this.items.push(item);
  }

  remove(sku: string) {
    this.items = this.items.filter((item) => item.sku !== sku);
  }

  /** In cents. */
  total(): number {
    const prices = this.items.map(priceOf);
    return prices.reduce((sum, price) => sum + price, 0);
  }

  isEmpty(): boolean {
    return this.items.length === 0;
  }

  shipping(): number {
    return this.total() > 5000 ? 0 : 499;
  }
}
`,
  "src/checkout.ts": `import type { Cart } from "./cart.ts";

export function checkout(cart: Cart) {
  if (cart.isEmpty()) throw new Error("The cart is empty");
  return { amount: cart.total() + cart.shipping() };
}
`,
  "src/old_prices.ts": "export const PRICES = { mug: 900 };\n",
};

const edited = (path, ...pairs) => ({
  [path]: pairs.reduce((text, [from, to]) => text.replace(from, to), BEFORE[path]),
});

export const AFTER = {
  ...edited("README.md", ["a checkout.", "a checkout, with coupons."]),
  ...edited("package.json", ["1.4.0", "1.5.0"]),
  ...edited(
    "src/cart.ts",
    ['catalog.ts";\n', 'catalog.ts";\nimport { type Coupon, discount } from "./coupon.ts";\n'],
    ["total(): number", "total(coupon?: Coupon): number"],
    [
      "return prices.reduce((sum, price) => sum + price, 0);",
      "const full = prices.reduce((sum, price) => sum + price, 0);\n    return coupon ? full - discount(coupon, full) : full;",
    ],
    ["> 5000", ">= 2500"],
  ),
  ...edited("src/checkout.ts", ["cart: Cart)", "cart: Cart, coupon?: Coupon)"], [
    "total()",
    "total(coupon)",
  ]),
  "src/coupon.ts": `export interface Coupon {
  code: string;
  percent: number;
}

export function discount({ percent }: Coupon, cents: number): number {
  return Math.round(cents * percent / 100);
}
`,
  "tests/coupon_test.ts":
    'import { discount } from "../src/coupon.ts";\n\nconsole.assert(discount({ code: "TEN", percent: 10 }, 990) === 99);\n',
};
