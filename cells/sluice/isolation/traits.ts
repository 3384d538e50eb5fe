/** What each isolation does. Other code asks here, and never compares an isolation's name. */
import type { IsolationName } from "../settings.ts";

export interface Traits {
  /** Commands see the stage at another path than the workspace's, so paths must be rewritten. */
  rewritesPaths: boolean;
  /** The operating system stops a script from writing outside the stage. */
  containsWrites: boolean;
  /** It can honour `network: false`. */
  cutsNetwork: boolean;
  /** It can honour `hide`. */
  hides: boolean;
  /** It can lay a copy-on-write layer over a real folder, where the machine allows. */
  overlays: boolean;
  /** Commands run this machine's programs, so one of them can be given the terminal. */
  runsLocally: boolean;
}

const TRAITS: Record<IsolationName, Traits> = {
  copy: {
    rewritesPaths: true,
    containsWrites: false,
    cutsNetwork: false,
    hides: false,
    overlays: false,
    runsLocally: true,
  },
  bubblewrap: {
    rewritesPaths: false,
    containsWrites: true,
    cutsNetwork: true,
    hides: true,
    overlays: true,
    runsLocally: true,
  },
  wslc: {
    rewritesPaths: false,
    containsWrites: true,
    cutsNetwork: true,
    hides: false,
    overlays: false,
    runsLocally: false,
  },
};

export function traitsOf(isolation: IsolationName): Traits {
  return TRAITS[isolation];
}
