import { stopIfAborted } from "../../core/errors.ts";
import { sleep, unlessAborted } from "../../core/wait.ts";
import { listen } from "./input.ts";
import type { Invocation } from "./invocation.ts";

/** Questions that one key answers. While it is open, the terminal does not echo. */
export class Keyboard implements Disposable {
  #invocation: Invocation;
  #pressed: string[] = [];
  #wake = () => {};
  #stop: () => void;

  constructor(invocation: Invocation) {
    this.#invocation = invocation;
    this.#stop = listen(invocation, {
      onKey: ({ name }) => {
        if (name === "ctrl-d") invocation.interrupts.raise("SIGINT");
        this.#pressed.push(name);
        this.#wake();
      },
    });
  }

  /** Forgets what was typed before there was a question to answer. */
  async forget(): Promise<void> {
    await sleep(25);
    this.#pressed = [];
  }

  /** Waits for one of `keys`, and ignores any other. Ctrl-C throws a `cancelled` error. */
  async ask(question: string, keys: readonly string[]): Promise<string> {
    const { screen, signal } = this.#invocation;
    screen.write(`${question} `);
    for (;;) {
      stopIfAborted(signal);
      const key = this.#pressed.shift();
      if (key === undefined) {
        await unlessAborted(new Promise<void>((wake) => this.#wake = wake), signal);
      } else if (keys.includes(key)) return key;
    }
  }

  [Symbol.dispose](): void {
    this.#stop();
  }
}
