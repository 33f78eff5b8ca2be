"""Policy bundles, kept as immutable signed versions."""
