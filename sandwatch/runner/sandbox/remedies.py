"""What an operator can do when bubblewrap cannot build a sandbox."""

import os
import shutil
import subprocess
from pathlib import Path

from sandwatch.runner.sandbox.interface import Unavailable
from sandwatch.runner.sandbox.layout import PYTHON

_NAMESPACES = (
    "Allow unprivileged user namespaces: user.max_user_namespaces must be above 0, Ubuntu 24.04 "
    "needs an AppArmor profile that gives bwrap `userns`, and a container must not filter them."
)
# By a part of the complaint.
_REMEDIES = {
    "Unknown option": "Install bubblewrap 0.8 or newer.",
    "namespace": _NAMESPACES,
    "uid map": _NAMESPACES,
    "RTM_NEWADDR": _NAMESPACES,
    "mount proc": "In a container, unmask /proc.",
    "seccomp": "Use Linux 5.14 or newer, with no other seccomp listener above the runner.",
    "Permission denied": "Let the sandbox's user reach that path.",
}


def find_bubblewrap() -> str:
    if not (program := shutil.which("bwrap")):
        raise Unavailable("Install bubblewrap 0.8 or newer: apt install bubblewrap.")
    if not Path(PYTHON).exists():
        raise Unavailable(f"Install {PYTHON}, which starts each sandbox: apt install python3.")
    return program


def why_it_failed(process: subprocess.Popen[bytes]) -> Unavailable:
    """No program has run, so whatever was printed is bubblewrap's or the shim's."""
    assert process.stderr
    os.set_blocking(process.stderr.fileno(), False)
    lines = (process.stderr.read() or b"").decode(errors="replace").splitlines()
    complaint = lines[-1].rstrip(".") if lines else "bubblewrap ended without a word"
    remedy = next((text for sign, text in _REMEDIES.items() if sign in complaint), "")
    return Unavailable(f"The sandbox could not be built ({complaint}). {remedy}".strip())
