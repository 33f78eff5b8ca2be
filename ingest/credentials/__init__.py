"""The register of leaked credentials: each is followed by its fingerprint until it is rotated."""
