// What this runner can enforce. It says so when it enrols, and fails a toggle that needs more.

// Throttles and budgets need counters, and this example keeps none.
export const ENFORCES = [
  "stop_everything",
  "quarantine_runner",
  "invalidate_sessions",
  "disable_tool",
  "restrict_tool",
  "cut_egress",
  "block_destination",
];
export const BUNDLE_PARTS = ["tools", "egress", "when_stale"];

const FIELDS = {
  state: "fleet revision toggles policy mode grants",
  toggle: "id kind target fleet tenant runner roles limit session user started_before expires_at",
  grant: "id user session tenant tools hosts expires_at",
  bundle: `name owner tools confirm_irreversible calls_per_session egress isolation filesystem
    syscalls resources when_stale prompts`,
  tool: "roles tags calls_per_session isolation",
};

/** The `error` of the confirmation: empty if it knows every field and enforces every toggle. */
export function shortfall(state, runner) {
  const toggles = (state.toggles ?? []).filter((one) => !one.runner || one.runner === runner);
  const bundles = state.policy ? [state.policy.bundle] : [];
  const tools = bundles.flatMap((bundle) => Object.values(bundle.tools));
  const grants = state.grants ?? [];
  const parts = { state: [state], toggle: toggles, grant: grants, bundle: bundles, tool: tools };
  const lacks = new Set(toggles.map(({ kind }) => kind).filter((kind) => !ENFORCES.includes(kind)));
  for (const [part, objects] of Object.entries(parts)) {
    const known = FIELDS[part].split(/\s+/);
    for (const key of objects.flatMap(Object.keys)) if (!known.includes(key)) lacks.add(key);
  }
  // Matching an id by its fingerprint takes the redactor.
  if (JSON.stringify(toggles).includes("[redacted:")) lacks.add("toggles on redacted ids");
  return lacks.size ? `This runner does not enforce ${[...lacks].join(", ")}.` : "";
}
