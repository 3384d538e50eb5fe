/** Returns the host in a URL, a connection string or `user@host:port`. Empty if there is none. */
export function hostOf(address: string): string {
  const authority = address.replace(/^(?:[a-z][\w+.-]*:){1,2}\/\//i, "").split(/[/?#\uFDD4]/, 1)[0];
  const host = authority.slice(authority.lastIndexOf("@") + 1);
  if (host === "::1") return host;
  return host[0] === "[" ? host.slice(1, host.indexOf("]")) : host.split(":", 1)[0];
}

const LOOPBACK = /^(?:|(?:[\w.-]+\.)?localhost\.?|127(?:\.\d+){1,3}|0\.0\.0\.0|::1?)$/i;

/**
 * Whether `address` is certainly on this machine. An address without a host, such as a socket, is.
 */
export function isLoopback(address: string): boolean {
  return LOOPBACK.test(hostOf(address));
}
