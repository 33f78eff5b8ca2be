"""The low-priority processes that parse, redact and write for a web process."""
