"""What users install works away from the checkout. These tests download the dependencies."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
import requests

from tests.support.install import Install, sign_in_link
from tests.support.programs import find_program

pytestmark = [pytest.mark.packaging, pytest.mark.timeout(900)]

CHECKOUT = Path(__file__).parents[2]
UV = Path(sys.executable).with_name("uv")


def from_the_wheel(folder):
    subprocess.run([UV, "build", "--quiet", "--out-dir", folder / "dist", CHECKOUT], check=True)
    [wheel] = folder.glob("dist/*.whl")
    subprocess.run([UV, "pip", "install", "--quiet", "--python", folder / "env", wheel], check=True)


def from_git(folder):
    find_program("git")
    if not (CHECKOUT / ".git").exists():
        pytest.skip("this copy is not a git checkout")
    pip = [folder / "env/bin/pip", "install", "--quiet", "--no-compile"]
    subprocess.run([*pip, f"git+file://{CHECKOUT}"], check=True, cwd=folder)


@pytest.mark.parametrize("install_package", [from_the_wheel, from_git])
def test_an_installed_package_runs_the_demo_and_serves_styled_pages(tmp_path, install_package):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "env"], check=True)
    install_package(tmp_path)
    install, browser = Install(tmp_path, program=tmp_path / "env/bin/sandwatch"), requests.Session()
    try:
        link = sign_in_link(install.up("--demo"))
        overview = browser.get(link, headers={"Sec-Fetch-Site": "none"})
        assert (overview.status_code, overview.url) == (200, f"{install.url}/")
        assert "simulated" in overview.text
        pages = overview.text + browser.get(f"{install.url}/api/docs").text
        assets = set(re.findall(r'(?:href|src)="(/static/[^"]+)"', pages))
        replies = [browser.get(install.url + asset) for asset in assets]
        assert {reply.status_code for reply in replies} == {200}
        assert any(reply.headers["Content-Type"].startswith("text/css") for reply in replies)
        install.wait_for_detectors(passes=1)
    finally:
        install.stop()
    assert "Traceback" not in install.log.read_text()
