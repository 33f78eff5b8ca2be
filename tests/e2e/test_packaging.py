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


def install_into(environment, wheel):
    subprocess.run([UV, "venv", "--quiet", "--python", sys.executable, environment], check=True)
    subprocess.run([UV, "pip", "install", "--quiet", "--python", environment, wheel], check=True)


@pytest.fixture
def wheel(tmp_path):
    subprocess.run([UV, "build", "--quiet", "--out-dir", tmp_path / "dist", CHECKOUT], check=True)
    [built] = tmp_path.glob("dist/*.whl")
    return built


def test_pip_builds_the_same_files_from_git(tmp_path, wheel):
    find_program("git")
    if not (CHECKOUT / ".git").exists():
        pytest.skip("this copy is not a git checkout")
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "env"], check=True)
    pip = [tmp_path / "env/bin/pip", "wheel", "--quiet", "--no-deps"]
    subprocess.run([*pip, f"git+file://{CHECKOUT}"], check=True, cwd=tmp_path)
    from_git = zipfile.ZipFile(tmp_path / wheel.name)
    assert sorted(from_git.namelist()) == sorted(zipfile.ZipFile(wheel).namelist())


def test_an_installed_package_runs_the_demo_and_serves_styled_pages(tmp_path, wheel):
    install_into(tmp_path / "env", wheel)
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
    install_into(tmp_path / "env", wheel)
    assert not list(tmp_path.glob("env/lib/*/site-packages/django"))

    install = Install(tmp_path, program=tmp_path / "env/bin/sandwatch")
    assert install.run("--version") == wheel.name.split("-")[1]
    # Listing the commands imports them all.
    assert {"runner", "exec", "probe", "policy", "verify"} <= set(install.run("--help").split())
    call = ["python", "code=print(6 * 7)", "--role", "analyst"]
    assert install.run("exec", "--bundle", CHECKOUT / "examples/runner/bundle.yaml", *call) == "42"
