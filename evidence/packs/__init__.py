"""Evidence packs: one signed zip that an auditor can check without the server."""
