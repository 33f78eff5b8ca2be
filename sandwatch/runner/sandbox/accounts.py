"""The account under which sandboxes run."""

import os
import pwd
from typing import NamedTuple

from sandwatch.runner.sandbox.interface import Unavailable


class Account(NamedTuple):
    uid: int
    gid: int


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
