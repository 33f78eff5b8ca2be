"""Keeps proving the sandbox's boundaries, with harmless fixed code and decoys of its own."""
