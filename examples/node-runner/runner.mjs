// A runner in the least that the control protocol asks. See README.md.
import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

import { decide } from "./decision.mjs";
import { verifyState } from "./signatures.mjs";
import { BUNDLE_PARTS, ENFORCES, shortfall } from "./support.mjs";

const { SANDWATCH_URL: url, SANDWATCH_TOKEN: token } = process.env;
const stateFile = process.argv[2];
if (!url || !token || !stateFile) {
  console.error("Usage: SANDWATCH_URL=… SANDWATCH_TOKEN=… node runner.mjs STATE_FILE");
  process.exit(2);
}
const instance = randomUUID();
const rootHash = token.slice(-64);
let identity, held;
// When the state was last known to be the console's latest.
let currentAt = 0;

async function send(step, message, seconds = 30) {
  const response = await fetch(`${url.replace(/\/$/, "")}/control/v1/${step}`, {
    method: "POST",
    headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
    body: JSON.stringify({ instance, ...message }),
    redirect: "error",
    signal: AbortSignal.timeout(seconds * 1000),
  });
  const body = await response.text();
  if (response.ok) return body ? JSON.parse(body) : null;
  const retryAfter = Number(response.headers.get("Retry-After")) || 0;
  throw Object.assign(new Error(`${step} answered ${response.status}: ${body}`), { retryAfter });
}

async function obey(signed) {
  held = verifyState(signed, { rootHash, fleet: identity.fleet, held });
  currentAt = Date.now();
  writeFileSync(`${stateFile}.new`, JSON.stringify({ identity, signed }), { mode: 0o600 });
  renameSync(`${stateFile}.new`, stateFile);
  const error = shortfall(held.state, identity.runner);
  await send("confirm", { revision: held.state.revision, hash: held.hash, error });
}

async function enrol() {
  const enrolment = { enforces: ENFORCES, bundle_parts: BUNDLE_PARTS, state: held?.signed };
  const { runner, fleet, state } = await send("enrol", enrolment);
  identity ??= { runner, fleet };
  await obey(state);
}

// Enrolling again is always safe, so it is the answer to every failure.
async function follow(onFirstAttempt) {
  for (let failures = 0; ; failures++) {
    try {
      await enrol().finally(onFirstAttempt);
      for (failures = 0; ; currentAt = Date.now()) {
        const signed = await send("poll", { hash: held.hash });
        if (signed) await obey(signed);
      }
    } catch (error) {
      console.error(error.message);
      const backoff = Math.min(2 ** failures / 4, 5) * (0.5 + Math.random() / 2);
      await sleep(1000 * (Math.min(error.retryAfter ?? 0, 300) + backoff));
    }
  }
}

function check(given) {
  if (!held) return { allowed: false, reason: "no_state" };
  const time = new Date().toISOString();
  const age = Math.abs(Date.now() - currentAt) / 1000;
  return decide(held.state, { ...given, time, runner: identity.runner, state_age_seconds: age });
}

if (existsSync(stateFile)) {
  const saved = JSON.parse(readFileSync(stateFile));
  identity = saved.identity;
  held = verifyState(saved.signed, { rootHash, fleet: identity.fleet });
}
await new Promise(follow);
for await (const line of createInterface({ input: process.stdin })) {
  try {
    console.log(JSON.stringify(check(JSON.parse(line))));
  } catch {
    console.log(JSON.stringify({ allowed: false, reason: "call_unreadable" }));
  }
}
await send("goodbye", {}, 3).catch((error) => console.error(error.message));
process.exit();
