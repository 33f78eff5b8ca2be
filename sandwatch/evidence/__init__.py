"""The formats of the audit log, seals and packs, and the verifier that needs no server."""
