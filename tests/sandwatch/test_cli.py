import subprocess
import sys

from tests.support.install import SANDWATCH


def test_help_lists_the_commands_without_loading_django():
    command = [sys.executable, "-X", "importtime", SANDWATCH, "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert {"up", "user", "token", "import", "redact"} <= set(result.stdout.split())
    assert " django" not in result.stderr
