"""Element ids. A refresh keeps a row selected and open only if its id stays the same."""

import hashlib


def anchor(*identity: object) -> str:
    """Hashed, since what identifies a row is often the sandbox's text."""
    return f"row-{hashlib.sha256(ascii(identity).encode()).hexdigest()[:16]}"
