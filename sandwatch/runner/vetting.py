"""Refuses a bundle that cannot be enforced, and any way for a sandbox to see what is private."""

import sys
import tempfile
from collections.abc import Collection
from contextlib import suppress
from itertools import product
from pathlib import Path

from sandwatch.policy.bundle import Bundle
from sandwatch.runner.sandbox import seccomp
from sandwatch.runner.sandbox.interface import INPUTS, SCRATCH, Unavailable
from sandwatch.runner.sandbox.layout import CERTIFICATES, SYSTEM

# They would show the host's processes and devices, or hide the sandbox's own folders.
_NEVER_MOUNTED = ("/proc", "/sys", "/dev", SCRATCH, INPUTS)
# What runs outside the sandbox: this package, and the environment that it is installed in.
_OWN_CODE = (Path(__file__).parents[1], Path(sys.prefix))


def check_bundle(bundle: Bundle, private: Collection[Path]) -> None:
    """Raises ValueError."""
    listed = (*bundle.filesystem.read, *bundle.filesystem.write)
    _check_apart(listed, [*private, *map(Path, _NEVER_MOUNTED)])
    if shown := _holder_of(Path(tempfile.gettempdir()), listed):
        raise ValueError(f"{shown} holds other calls' files and sockets: list a folder inside it")
    check_unwritable(bundle, _OWN_CODE)
    for folder, path in product(bundle.filesystem.write, listed):
        if Path(folder) in Path(path).parents:
            raise ValueError(f"a call could turn {path} into a link, as it may write to {folder}")
    with suppress(Unavailable):  # Each call that needs seccomp is then refused, with the remedy.
        seccomp.check_rules(bundle.syscalls)


def check_unwritable(bundle: Bundle, relied_on: Collection[Path]) -> None:
    """Raises ValueError."""
    for path in relied_on:
        if folder := _holder_of(path, bundle.filesystem.write):
            raise ValueError(f"a call could change {path}, as it may write to {folder}")


def check_hidden(private: Collection[Path]) -> None:
    """Raises ValueError for one that lies in every sandbox's root."""
    _check_apart(SYSTEM + CERTIFICATES, private)


def _holder_of(path: Path, mounted: Collection[str]) -> str:
    real = path.resolve()
    return next((given for given in mounted if real.is_relative_to(Path(given).resolve())), "")


def _check_apart(mounted: Collection[str], private: Collection[Path]) -> None:
    for given in mounted:
        for kept in private:
            path, real = Path(given).resolve(), kept.resolve()
            if real.is_relative_to(path) or path.is_relative_to(real):
                raise ValueError(f"sandboxes would see {kept} through {given}")
