"""Run by the system's Python inside a sandbox, with their arguments as JSON on stdin."""
