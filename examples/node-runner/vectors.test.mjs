import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import test from "node:test";

import { decide } from "./decision.mjs";
import { verifyState } from "./signatures.mjs";

const read = (name) => JSON.parse(readFileSync(new URL(`../../docs/${name}`, import.meta.url)));

const signatures = read("signature-vectors.json");
for (const { about, signed, hash } of signatures.cases) {
  test(about, () => {
    const trust = { rootHash: signatures.root_hash, fleet: signatures.fleet };
    const held = verifyState(signatures.held, trust);
    const verify = () => verifyState(signed, { ...trust, held });
    if (hash) assert.equal(verify().hash, hash);
    else assert.throws(verify);
  });
}

const { defaults, groups } = read("decision-vectors.json");
for (const { about, state, cases } of groups) {
  test(about, () => {
    for (const { call, verdict } of cases) {
      const found = decide({ ...defaults.state, ...state }, { ...defaults.call, ...call });
      assert.deepEqual({ call, ...found }, { call, ...defaults.verdict, ...verdict });
    }
  });
}
