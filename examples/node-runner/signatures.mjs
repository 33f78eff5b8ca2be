// Whether a signed state may be obeyed: "Verifying a state" in docs/protocol.md.
import { createHash, createPublicKey, verify } from "node:crypto";

const CERTIFICATE_TYPE = "application/vnd.sandwatch.certificate.v1+json";
const STATE_TYPE = "application/vnd.sandwatch.state.v1+json";

const bytes = (base64) => Buffer.from(base64, "base64");
const sha256 = (data) => createHash("sha256").update(data).digest("hex");

/** Return `{state, hash, signed}`, or throw. `held` is the last that this returned, if any. */
export function verifyState(signed, { rootHash, fleet, held }) {
  const root = bytes(signed.root);
  if (sha256(root) !== rootHash) throw new Error("signed under another install's root key");
  const certificate = JSON.parse(open(signed.certificate, root, CERTIFICATE_TYPE));
  if (certificate.purpose !== "state") throw new Error("the key is not certified for states");
  const payload = open(signed.envelope, bytes(certificate.public_key), STATE_TYPE);
  const state = JSON.parse(payload);
  const hash = sha256(payload);
  if (state.fleet !== fleet) throw new Error("the state is another fleet's");
  if (held && held.hash !== hash && !(state.revision > held.state.revision)) {
    throw new Error("the state is not later than the one held");
  }
  return { state, hash, signed };
}

function open(envelope, publicKey, type) {
  if (envelope.payloadType !== type) throw new Error(`the document is not ${type}`);
  const payload = bytes(envelope.payload);
  const header = Buffer.from(`DSSEv1 ${type.length} ${type} ${payload.length} `);
  const covered = Buffer.concat([header, payload]);
  const jwk = { kty: "OKP", crv: "Ed25519", x: publicKey.toString("base64url") };
  const key = createPublicKey({ key: jwk, format: "jwk" });
  if (!envelope.signatures.some(({ sig }) => verify(null, covered, key, bytes(sig)))) {
    throw new Error("the signature does not match the content");
  }
  return payload;
}
