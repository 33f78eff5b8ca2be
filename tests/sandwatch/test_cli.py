import subprocess
import sys

import pytest

from tests.support.install import SANDWATCH


def test_help_lists_the_commands_without_loading_django():
    command = [sys.executable, "-X", "importtime", SANDWATCH, "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert {"up", "user", "token", "import", "redact"} <= set(result.stdout.split())
    assert " django" not in result.stderr


@pytest.mark.parametrize(
    ("words", "says"), [(["redact"], "text"), (["verify", "no.zip"], "no.zip")]
)
def test_commands_that_need_no_server_load_no_django(words, says, tmp_path):
    command = [sys.executable, "-X", "importtime", SANDWATCH, *words]
    result = subprocess.run(command, input="text", capture_output=True, text=True, cwd=tmp_path)
    assert says in (result.stdout or result.stderr.splitlines()[-1])
    assert " typer" in result.stderr
    assert " django" not in result.stderr
