"""The demo and a real install never take each other's data."""

import pytest
from typer.testing import CliRunner

from console import folders
from console.commands.backups import move_app
from console.server import startup
from trust.errors import Conflict


@pytest.mark.parametrize("sign", ["url", "control.sqlite3", "keys"])
def test_the_demo_refuses_a_real_folder_even_if_it_was_never_served(tmp_path, sign):
    (tmp_path / sign).touch()
    with pytest.raises(Conflict, match="holds a real install"):
        startup.claim(tmp_path, demo=True)
    assert not folders.demo_marker(tmp_path).exists()


def test_a_real_start_refuses_the_folder_of_the_demo(tmp_path):
    folders.demo_marker(tmp_path).touch()
    with pytest.raises(Conflict, match="holds the demo"):
        startup.claim(tmp_path, demo=False)


def test_the_demo_is_not_moved_to_production(tmp_path):
    (tmp_path / "control.sqlite3").touch()
    folders.demo_marker(tmp_path).touch()
    target = {"SANDWATCH_DATABASE_URL": f"postgresql:///sandwatch?host={tmp_path}"}
    result = CliRunner().invoke(move_app, ["--from", str(tmp_path)], env=target)
    assert result.exit_code == 1
    assert "holds the demo" in result.output
