// Destinations and the rules that match them: "Hosts" in docs/decisions.md.
import { isIPv4, isIPv6 } from "node:net";
import { domainToASCII } from "node:url";

const SCHEME_PORTS = new Map(Object.entries({ http: "80", ws: "80", https: "443", wss: "443" }));
const URL_FORM = /^([a-z][a-z0-9+.-]*):\/\/(?:[^/?#\\\s@]*@)?([^/?#\\\s@]*)(?:[/?#].*)?$/is;

/** `{host, port}`, or null if the text cannot be read. */
export function parseDestination(text) {
  const url = URL_FORM.exec(text);
  const usual = url ? SCHEME_PORTS.get(url[1].toLowerCase()) : "443";
  const [name, port = usual] = split(url ? url[2] : text);
  const host = normalise(name);
  const valid = host && /^\d{1,5}$/.test(port) && port > 0 && port < 65536;
  return valid ? { host, port: Number(port) } : null;
}

// The console has already normalised the rules and targets in a state.
export function isAllowed(destination, rules = []) {
  if (!destination) return false;
  return rules.map(split).some(([host, port = "443"]) => {
    const below = host.startsWith("*.") && destination.host.endsWith(host.slice(1));
    return (below || host === destination.host) && ["*", `${destination.port}`].includes(port);
  });
}

export function isTargeted(destination, target) {
  if (!destination) return true;
  const [host, port] = split(target);
  const named = destination.host === host || destination.host.endsWith(`.${host}`);
  return named && (port === undefined || Number(port) === destination.port);
}

function split(text) {
  const parts = /^\[([^\]]*:[^\]]*)\](?::(.*))?$/.exec(text) ?? /^([^:]*):([^:]*)$/.exec(text);
  return parts ? [parts[1], parts[2]] : [text];
}

function normalise(name) {
  // domainToASCII is meant for URLs: it would also cut at a slash and decode %2e.
  if (/[/\\?#%@\s]/.test(name)) return null;
  const ascii = /^\p{ASCII}*$/u.test(name) ? name.toLowerCase() : domainToASCII(name);
  const host = ascii.replace(/\.$/, "");
  if (isIPv4(host)) return host;
  if (isIPv6(host)) return shortest(host);
  const labels = host.split(".");
  const isName = host.length <= 253 && labels.every((label) => /^[a-z0-9_-]{1,63}$/.test(label));
  return isName && !/^(\d+|0x[0-9a-f]*)$/.test(labels.at(-1)) ? host : null;
}

function shortest(ipv6) {
  const address = new URL(`http://[${ipv6}]`).hostname.slice(1, -1);
  const mapped = /^::ffff:(\w+):(\w+)$/.exec(address);
  if (!mapped) return address;
  const halves = mapped.slice(1).map((half) => parseInt(half, 16));
  return halves.flatMap((half) => [half >> 8, half & 255]).join(".");
}
