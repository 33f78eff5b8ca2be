"""A real filesystem of a few megabytes, mounted where only the programs under test see it."""

import errno
import os
import shlex
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.support.programs import find_program

MEBIBYTE = 1024 * 1024


class SmallDisk:
    def __init__(self, holder, mount_point):
        self._holder = holder
        # The same folder, as seen from outside the namespace.
        self.path = Path(f"/proc/{holder}/root{mount_point}")

    def wrap(self, program, script):
        """Write a script that becomes `program` inside the namespace."""
        entering = [find_program("nsenter"), "-t", self._holder, "-U", "-m"]
        command = shlex.join(map(str, [*entering, "--preserve-credentials", program]))
        script.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        script.chmod(0o700)
        return script

    @property
    def free(self):
        return shutil.disk_usage(self.path).free

    def fill(self, leaving=0):
        """As another program's log would."""
        with (self.path / "filler").open("r+b", buffering=0) as filler:
            filler.seek(0, os.SEEK_END)
            try:
                while not leaving or self.free > leaving:
                    filler.write(bytes(64 * 1024))
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise

    def empty(self):
        os.truncate(self.path / "filler", 0)


@contextmanager
def small_disk(mount_point, size):
    """It belongs to the owner of the folder that `mount_point` is made in."""
    mount_point.mkdir()
    script = (
        f'mount -t tmpfs -o size={size},mode=700 small "$0" && touch "$0/filler" '
        "&& echo mounted && exec cat"
    )
    owner = mount_point.parent.stat()
    # The namespace lasts until its input closes, however the test ends.
    with subprocess.Popen(
        [find_program("unshare"), "--map-root-user", "--mount", "sh", "-c", script, mount_point],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        user=owner.st_uid,
        group=owner.st_gid,
    ) as holder:
        assert holder.stdout.readline() == "mounted\n", "this user cannot make a mount namespace"
        yield SmallDisk(holder.pid, mount_point)
