"""System programs that some tests need."""

import os
import shutil

import pytest


def find_program(*names):
    """Skip the test if the program is absent; in CI, which installs them all, fail it."""
    for name in names:
        if path := shutil.which(name):
            return path
    reason = f"{names[0]} is not on PATH"
    if os.environ.get("SANDWATCH_TEST_REQUIRE_PROGRAMS"):
        pytest.fail(reason)
    pytest.skip(reason)
