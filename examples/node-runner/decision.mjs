// The decision function of docs/decisions.md. Fields that a call leaves out are empty or zero.
import { isAllowed, isTargeted, parseDestination } from "./hosts.mjs";

// In order of precedence: each kind's reason, and whether a toggle of that kind refuses a call.
const KINDS = {
  stop_everything: ["everything_stopped", () => true],
  quarantine_runner: ["runner_quarantined", () => true],
  invalidate_sessions: ["session_invalidated", coversSession],
  disable_tool: ["tool_disabled", callsTarget],
  restrict_tool: [
    "tool_restricted",
    (toggle, call) => callsTarget(toggle, call) && !toggle.roles?.includes(call.role),
  ],
  cut_egress: ["egress_cut", (toggle, call) => call.reachesOut],
  block_destination: ["destination_blocked", reachesTarget],
  throttle_calls: [
    "calls_throttled",
    (toggle, call) =>
      (toggle.target ? callsTarget(toggle, call) : call.isTool) && exceeds(toggle, call, 1),
  ],
  throttle_bytes: [
    "bytes_throttled",
    (toggle, call) =>
      (toggle.target ? reachesTarget(toggle, call) : call.reachesOut) &&
      exceeds(toggle, call, call.bytes_out || 1),
  ],
};

export function decide(state, given) {
  const isTool = given.type !== "egress";
  const reachesOut = !isTool || Boolean(given.destination);
  const call = { ...given, isTool, reachesOut, address: parseDestination(given.destination ?? "") };
  const grants = (state.grants ?? []).filter((grant) => holds(call, grant));
  const naming = grants.find((one) => givesTool(one, call) || isAllowed(call.address, one.hosts));
  const grant = (naming ?? grants[0])?.id ?? "";
  const verdict = { allowed: true, reason: "", would_deny: "", grant };

  const toggles = (state.toggles ?? []).filter((toggle) => inScope(toggle, call));
  for (const [kind, [reason, refuses]] of Object.entries(KINDS)) {
    if (toggles.some((toggle) => toggle.kind === kind && refuses(toggle, call))) {
      return { ...verdict, allowed: false, reason };
    }
  }
  const reason = state.policy ? objection(state.policy.bundle, grants, call) : "";
  if (state.mode === "enforce") return { ...verdict, allowed: !reason, reason };
  return { ...verdict, would_deny: reason };
}

function objection(bundle, grants, call) {
  const tool = call.isTool ? own(bundle.tools, call.tool) : undefined;
  const tags = tool?.tags ?? [];
  const { after_seconds, then } = bundle.when_stale;
  const risky = tags.length > 0 || call.reachesOut;
  const refusedIfStale = then === "deny_all" || (then === "deny_risky" && risky);
  if (refusedIfStale && call.state_age_seconds > after_seconds) return "state_stale";

  const endpoints = [call.role, "*"].flatMap((role) => own(tool?.roles ?? {}, role) ?? []);
  const listed = endpoints.includes("*") || endpoints.includes(call.endpoint);
  if (call.isTool && !listed && !grants.some((grant) => givesTool(grant, call))) {
    return "tool_not_allowed";
  }
  const hosts = [...bundle.egress, ...grants.flatMap((grant) => grant.hosts ?? [])];
  if (call.reachesOut && !isAllowed(call.address, hosts)) return "destination_not_allowed";

  const spent = (budget, calls) => (calls ?? 0) >= (budget ?? Infinity);
  if (call.isTool && spent(bundle.calls_per_session, call.session_calls)) return "budget_exceeded";
  if (spent(tool?.calls_per_session, call.session_tool_calls)) return "budget_exceeded";
  const unconfirmed = bundle.confirm_irreversible && call.confirmed !== true;
  return tags.includes("irreversible") && unconfirmed ? "confirmation_required" : "";
}

// A tool or role called `constructor` must not find what every object inherits.
function own(object, key) {
  return key !== undefined && Object.hasOwn(object, key) ? object[key] : undefined;
}

function has(call, field, value) {
  return call[field] === value || Boolean(call.aliases?.[field]?.includes(value));
}

function unexpired({ expires_at }, call) {
  return !expires_at || Date.parse(call.time) < Date.parse(expires_at);
}

function inScope(toggle, call) {
  const onRunner = !toggle.runner || toggle.runner === call.runner;
  const inTenant = !toggle.tenant || has(call, "tenant", toggle.tenant);
  return onRunner && inTenant && unexpired(toggle, call);
}

function callsTarget(toggle, call) {
  return call.isTool && has(call, "tool", toggle.target);
}

function reachesTarget(toggle, call) {
  return call.reachesOut && isTargeted(call.address, toggle.target);
}

function exceeds(throttle, call, cost) {
  return (own(call.throttle_use ?? {}, throttle.id) ?? 0) + cost > (throttle.limit ?? 0);
}

function coversSession(toggle, call) {
  if (toggle.user && !has(call, "user", toggle.user)) return false;
  if (toggle.session) return has(call, "session", toggle.session);
  // False if either time is missing.
  const beganLater = Date.parse(call.session_started) > Date.parse(toggle.started_before);
  return !beganLater;
}

function holds(call, grant) {
  const fits = (field) => !grant[field] || grant[field] === call[field];
  const named = ["user", "session", "tenant"].every(fits);
  return Boolean(grant.user || grant.session) && named && unexpired(grant, call);
}

function givesTool(grant, call) {
  return call.isTool && Boolean(grant.tools?.includes(call.tool));
}
