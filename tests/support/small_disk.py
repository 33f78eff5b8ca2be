"""A real filesystem of a few megabytes, mounted where only the programs under test see it."""

import errno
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
        with (self.path / "filler").open("ab", buffering=0) as filler:
            try:
                while not leaving or self.free > leaving:
                    filler.write(bytes(64 * 1024))
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise

    def empty(self):
        (self.path / "filler").unlink(missing_ok=True)


@contextmanager
def small_disk(mount_point, size):
    mount_point.mkdir()
    script = f'mount -t tmpfs -o size={size},mode=700 small "$0" && echo mounted && exec cat'
    command = [find_program("unshare"), "--map-root-user", "--mount", "sh", "-c", script]
    # The namespace lasts until its input closes, however the test ends.
    with subprocess.Popen(
        [*command, mount_point], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as holder:
        assert holder.stdout.readline() == "mounted\n", "this user cannot make a mount namespace"
        yield SmallDisk(holder.pid, mount_point)
