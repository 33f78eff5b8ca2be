"""The account under which sandboxes run."""

import os
import pwd
import shutil
from typing import NamedTuple

from sandwatch.runner.sandbox.interface import Unavailable


class Account(NamedTuple):
    uid: int
    gid: int

    def prefix(self) -> list[str]:
        """Runs a command as this account. Popen could too, but only by copying the whole runner."""
        if not (setpriv := shutil.which("setpriv", path=os.defpath)):
            raise Unavailable("Install setpriv, from util-linux, or do not run the runner as root.")
        return [setpriv, f"--reuid={self.uid}", f"--regid={self.gid}", "--clear-groups"]


def account_to_become(name: str) -> Account | None:
    """None unless this is root, whose sandbox would stay root and have no limit on processes."""
    if os.geteuid():
        return None
    try:
        entry = pwd.getpwnam(name)
    except KeyError:
        raise Unavailable(f"Create the user {name}, or set `user` to one that exists.") from None
    if not entry.pw_uid:
        raise Unavailable("Set `user` to an account other than root.")
    return Account(entry.pw_uid, entry.pw_gid)
