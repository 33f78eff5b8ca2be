"""Reads the files that a program left to be kept. It chose their names and their kinds."""

import os
import re
import stat
from itertools import islice

from sandwatch.runner.sandbox.interface import OUT

MAX_FILES = 32
FILE_NAME = r"[A-Za-z0-9_][A-Za-z0-9._-]{0,99}"

_NO_LINKS = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK


def read_outputs(scratch: int, max_bytes: int) -> dict[str, bytes | str]:
    """By name, each file's content or why it was not read. Call it once the program is dead."""
    try:
        folder = os.open(OUT, _NO_LINKS | os.O_DIRECTORY, dir_fd=scratch)
    except OSError:
        return {}
    try:
        with os.scandir(folder) as entries:
            names = sorted(entry.name for entry in islice(entries, MAX_FILES + 1))
        files = {_shown(name): _read(folder, name, max_bytes) for name in names[:MAX_FILES]}
        return files | ({"*": "too_many_files"} if len(names) > MAX_FILES else {})
    finally:
        os.close(folder)


def _shown(name: str) -> str:
    return ascii(name)[1:-1]


def _read(folder: int, name: str, max_bytes: int) -> bytes | str:
    if not re.fullmatch(FILE_NAME, name):
        return "bad_name"
    try:
        facts = os.stat(name, dir_fd=folder, follow_symlinks=False)
        if not stat.S_ISREG(facts.st_mode):
            return "not_a_file"
        if facts.st_size > max_bytes:
            return "too_large"
        with open(os.open(name, _NO_LINKS, dir_fd=folder), "rb") as file:
            return file.read(max_bytes)
    except OSError:
        return "unreadable"
