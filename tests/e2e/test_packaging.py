"""What users install works away from the checkout. These tests download the dependencies."""

import re
import subprocess
import sys
import zipfile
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


def test_the_light_wheel_holds_one_package_and_runs_a_sandbox_without_django(tmp_path):
    find_program("bwrap")
    build = [UV, "build", "--quiet", "--wheel", "--out-dir", tmp_path / "dist"]
    subprocess.run([*build, CHECKOUT / "deploy/runner"], check=True)
    [wheel] = tmp_path.glob("dist/*.whl")
    folders = {name.split("/")[0] for name in zipfile.ZipFile(wheel).namelist()}
    assert {name for name in folders if not name.endswith(".dist-info")} == {"sandwatch"}
    subprocess.run(
        [UV, "venv", "--quiet", "--python", sys.executable, tmp_path / "env"], check=True
    )
    subprocess.run(
        [UV, "pip", "install", "--quiet", "--python", tmp_path / "env", wheel], check=True
    )
    assert not list(tmp_path.glob("env/lib/*/site-packages/django"))

    install = Install(tmp_path, program=tmp_path / "env/bin/sandwatch")
    assert install.run("--version") == wheel.name.split("-")[1]
    # Listing the commands imports them all.
    assert {"runner", "exec", "probe", "policy", "verify"} <= set(install.run("--help").split())
    call = ["python", "code=print(6 * 7)", "--role", "analyst"]
    assert install.run("exec", "--bundle", CHECKOUT / "examples/runner/bundle.yaml", *call) == "42"
