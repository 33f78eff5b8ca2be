"""The reference runner: each tool call in a fresh sandbox, under the fleet's bundle."""
