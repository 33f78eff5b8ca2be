"""The sandboxes. They know nothing of tools, policy or the console."""
