"""Each file in deploy/, read by the tool that it is for."""

import json
import re
import shlex
import sys
import tomllib
from pathlib import Path

import pytest
import typer
import yaml

from sandwatch.cli import app
from tests.support.deploy_files import DEPLOY, compose_services, output_of

PROJECT = tomllib.loads((DEPLOY.parent / "pyproject.toml").read_text())


def check_arguments(words):
    """Raises if `sandwatch` would not take them."""
    command = typer.main.get_command(app).get_command(None, words[0])
    command.make_context(words[0], list(words[1:]))


@pytest.fixture(scope="module")
def pods():
    found = yaml.safe_load_all(output_of("kubectl", "kustomize", DEPLOY / "kubernetes"))
    return {
        each["metadata"]["name"]: each["spec"]["template"]["spec"]
        for each in found
        if each["kind"] == "Deployment"
    }


def test_every_pod_is_unprivileged_and_runs_this_version(pods):
    assert pods.keys() == {"web", "worker", "beat", "proxy", "runner"}
    for name, pod in pods.items():
        (container,) = pod["containers"]
        assert pod["securityContext"]["runAsNonRoot"]
        assert container["securityContext"]["capabilities"] == {"drop": ["ALL"]}
        assert {mount["name"] for mount in container["volumeMounts"]} == {
            volume["name"] for volume in pod["volumes"]
        }
        if name != "proxy":
            assert container["image"].endswith(f":{PROJECT['project']['version']}")
            check_arguments(container["args"])


def test_runners_share_no_machine_and_no_key_with_the_console(pods):
    runner = pods["runner"]
    (label,) = runner["nodeSelector"]
    assert [toleration["key"] for toleration in runner["tolerations"]] == [label]
    assert not any("secret" in volume for volume in runner["volumes"])
    for name in pods.keys() - {"runner"}:
        assert f'"key": "{label}", "operator": "DoesNotExist"' in json.dumps(pods[name]["affinity"])


def test_in_compose_only_the_proxy_is_published_or_trusted():
    services = compose_services("https://sandwatch.example.com")
    assert [name for name, service in services.items() if "ports" in service] == ["proxy"]
    proxy, *nodes = (
        services[name]["networks"]["default"]["ipv4_address"]
        for name in ("proxy", "web-1", "web-2")
    )
    assert services["web-1"]["environment"]["SANDWATCH_TRUSTED_PROXIES"] == proxy
    assert re.findall(r"server (\S+):", (DEPLOY / "compose/web-nodes.conf").read_text()) == nodes


def test_the_images_are_not_root_and_get_all_that_the_wheel_needs():
    stages = re.split(r"(?m)^FROM ", (DEPLOY / "container/Dockerfile").read_text())
    images = [stage for stage in stages if "ENTRYPOINT" in stage]
    assert [re.findall(r"(?m)^USER (.*)", image) for image in images] == [["10001:10001"]] * 2
    for image in images:
        check_arguments(json.loads(re.search(r"(?m)^CMD (.*)", image)[1]))
    sent = re.findall(r"(?m)^!(.*)", (DEPLOY.parent / ".dockerignore").read_text())
    assert {*PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["only-include"]} < {*sent}


def test_systemd_finds_nothing_wrong_with_the_units(tmp_path):
    for unit in DEPLOY.glob("*/*.service"):
        # It checks that the program exists.
        text = re.sub(r"/opt/[\w-]+/bin", str(Path(sys.executable).parent), unit.read_text())
        (tmp_path / unit.name).write_text(text)
        start = re.search(r"(?m)^ExecStart=(.*)", text)[1].replace("%i", "8000")
        check_arguments(shlex.split(start)[1:])
    units = [str(unit).replace("@.", "@8000.") for unit in tmp_path.iterdir()]
    assert len(units) == 5
    assert "sandwatch" not in output_of("systemd-analyze", "verify", *units)


def test_each_prometheus_rule_fires_when_it_should_and_not_before():
    folder = DEPLOY / "prometheus"
    output_of("promtool", "test", "rules", folder / "rules.test.yml")
    (group,) = yaml.safe_load((folder / "rules.yml").read_text())["groups"]
    tests = yaml.safe_load((folder / "rules.test.yml").read_text())["tests"]
    assert [rule["alert"] for rule in group["rules"]] == [test["name"] for test in tests]
