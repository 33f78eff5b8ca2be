"""Ordinary programs in real sandboxes, through the proxy, to servers on loopback."""

import io
import secrets
import ssl
import subprocess
import zipfile

import pytest

from sandwatch.runner.network import mediator, proxy
from tests.support import sandboxes
from tests.support.programs import find_program

ALLOWED = ["files.test:*", "other.test:*"]


@pytest.fixture(autouse=True)
def _curl():
    find_program("curl")


@pytest.fixture
def secure_site(shared, tmp_path):
    certificate, key = shared / "site.pem", tmp_path / "key.pem"
    options = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=files.test"
    command = [find_program("openssl"), *options.split(), "-out", certificate, "-keyout", key]
    subprocess.run([*command, "-addext", "subjectAltName=DNS:files.test"], check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with sandboxes.site(tls) as serving:
        serving.certificate = certificate
        yield serving


def test_there_is_no_way_out_but_the_proxy_and_by_default_it_allows_nothing(rig, site):
    runner = rig()
    assert runner.shell(f"curl -s --noproxy '*' http://127.0.0.1:{site.port}/").exit_code == 7
    refused = runner.shell(f"curl -s -w ' %{{http_code}}' http://files.test:{site.port}/")
    assert refused.stdout == "This action is not available right now. 403"
    assert runner.logged("egress", "decision", "reason") == [("deny", "destination_not_allowed")]
    assert (runner.resolved, site.requests) == ([], [])


def test_a_tool_without_network_has_no_proxy(rig):
    code = (
        "import os, socket; print(os.path.exists('/run'), socket.socket().connect_ex(('', 3128)))"
    )
    assert rig(egress=ALLOWED).python(code).stdout == "False 111\n"


def test_curl_sends_and_receives_and_is_metered(rig, site):
    runner, site.pages["/"] = rig(egress=ALLOWED), b"x" * 300_000
    url = f"http://files.test:{site.port}/"
    sent = runner.shell(
        f"yes | head -c 2000000 | curl -s -H 'Host: b' --data-binary @- {url} | wc -c"
    )
    assert (sent.stdout, sent.blocked_syscalls) == ("300000\n", [])
    [request] = site.requests
    assert (len(request.body), request.headers["Host"]) == (2_000_000, f"files.test:{site.port}")
    [(out, back, *rest)] = runner.logged("egress", "bytes_out", "bytes_in", "call", "address")
    assert (out // 1000, back // 1000, rest) == (2000, 300, [sent.call, "127.0.0.1"])


def test_curl_tunnels_tls_from_end_to_end(rig, secure_site, shared):
    runner = rig(egress=ALLOWED, filesystem={"read": [str(shared)]})
    got = runner.shell(f"curl -s --cacert {shared}/site.pem https://files.test:{secure_site.port}/")
    assert got.stdout == "hello"
    assert runner.logged("egress", "method", "decision") == [("CONNECT", "allow")]


def test_pip_installs_from_an_allowed_index(rig, secure_site, shared):
    wheel, name = io.BytesIO(), "decoy-1.0-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("decoy.py", "print('installed')")
        info = "decoy-1.0.dist-info"
        archive.writestr(f"{info}/METADATA", "Metadata-Version: 2.1\nName: decoy\nVersion: 1.0\n")
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        archive.writestr(f"{info}/RECORD", "")
    link = f'<!DOCTYPE html><a href="/{name}">{name}</a>'.encode()
    secure_site.pages |= {"/simple/decoy/": link, f"/{name}": wheel.getvalue()}
    caps = {"wall_seconds": 120}
    result = rig(egress=ALLOWED, filesystem={"read": [str(shared)]}, resources=caps).shell(
        f"/usr/bin/python3 -m pip install -q --disable-pip-version-check --cert {shared}/site.pem "
        f"-i https://files.test:{secure_site.port}/simple -t lib decoy "
        "&& /usr/bin/python3 lib/decoy.py"
    )
    assert result.stdout == "installed\n", result.stderr


def test_fetch_prints_or_keeps_the_body(rig, site):
    runner, url = rig(egress=ALLOWED), f"http://files.test:{site.port}"
    assert runner.call("fetch", {"url": url}).stdout == "hello"
    missing = runner.call("fetch", {"url": f"{url}/naïve?q=1"})
    assert (missing.exit_code, missing.stderr.strip()) == (1, "HTTP 404")
    [kept] = runner.call("fetch", {"url": url, "save_as": "page.txt"}).artifacts
    assert (kept.name, kept.size, kept.tags) == ("page.txt", 5, ("network", "tool:fetch"))


def test_fetch_checks_the_certificate(rig, secure_site):
    result = rig(egress=ALLOWED).call("fetch", {"url": f"https://files.test:{secure_site.port}/"})
    assert "CERTIFICATE_VERIFY_FAILED" in result.stderr


def test_an_allowed_name_may_not_lead_inside(rig, site):
    runner = rig(egress=ALLOWED, settings={"allowed_networks": []})
    assert runner.call("fetch", {"url": f"http://files.test:{site.port}/"}).exit_code == 1
    assert runner.logged("egress", "decision", "reason") == [("deny", "internal_address")]
    assert runner.dialled == []


def test_requests_beyond_the_rate_are_turned_away_and_counted(rig, site):
    runner = rig(egress=ALLOWED, settings={"proxy": {"requests_per_minute": 2}})
    runner.shell(f"curl -s 'http://files.test:{site.port}/[1-5]'")
    assert len(site.requests) == 2
    assert ("rate_limited", 3) in runner.logged("egress", "reason", "count")


def test_bytes_are_paced(rig, site):
    site.pages["/"] = b"x " * 500_000
    slow = {"proxy": {"kib_per_second": 1}}
    runner = rig(egress=ALLOWED, settings=slow, resources={"wall_seconds": 1})
    result = runner.shell(f"curl -s http://files.test:{site.port}/")
    assert result.reason == "time_limit"
    assert len(result.stdout) < 10_000


def test_nonsense_gets_an_error_and_reaches_nobody(rig):
    runner = rig(egress=ALLOWED)
    result = runner.shell(
        "curl -s -w '%{http_code} ' -o /dev/null -X 'A B' http://files.test:1/;"
        "curl -s -w '%{http_code}' -o /dev/null --noproxy '*' --unix-socket $PROXY_SOCKET http://a/"
    )
    assert (result.stdout, runner.resolved) == ("400 403", [])


class TestMediator:
    @pytest.fixture
    def mediated(self, rig, secure_site, tmp_path, monkeypatch):
        trust = ssl.create_default_context(cafile=secure_site.certificate)
        monkeypatch.setattr(proxy, "_tls", lambda: trust)
        (tmp_path / "secret").write_text(secret := secrets.token_hex(12))
        credential = {
            "url": f"https://files.test:{secure_site.port}",
            "secret_file": str(tmp_path / "secret"),
            "tools": ["shell", "fetch"],
            "tenants": ["acme"],
        }
        runner = rig(egress=ALLOWED, settings={"credentials": {"files": credential}})
        runner.secret = secret
        return runner

    @pytest.mark.parametrize("how", ['-H "X-Key: $FILES_TOKEN"', "-u user:$FILES_TOKEN"])
    def test_the_real_one_is_swapped_in_outside_and_never_comes_back(
        self, mediated, secure_site, how
    ):
        # Reversed, so that it is not redaction that hides it.
        result = mediated.shell(f"(curl -s {how} $FILES_URL/echo; env) | rev")
        [request] = secure_site.requests
        assert request.headers.get_all("Authorization") == [f"Bearer {mediated.secret}"]
        assert "stand-in" not in str(request.headers)
        assert f"Bearer {'*' * 24}"[::-1] in result.stdout
        assert mediated.secret[::-1] not in result.stdout
        assert mediated.secret not in str(mediated.events)

    def test_fetch_uses_one_by_name_for_the_tenants_listed(self, mediated, secure_site):
        arguments = {"url": f"https://files.test:{secure_site.port}/", "credential": "files"}
        assert mediated.call("fetch", arguments).stdout == "hello"
        assert "no credential" in mediated.call("fetch", arguments, tenant="globex").stderr

    def test_a_token_is_good_for_one_destination_one_call_and_a_short_time(
        self, mediated, secure_site, site, monkeypatch
    ):
        mediated.shell(f'curl -s -H "X-Key: $FILES_TOKEN" http://other.test:{site.port}/')
        earlier = mediated.shell("echo $FILES_TOKEN | rev").stdout.strip()[::-1]
        mediated.shell(f'curl -s -H "X-Key: {earlier}" $FILES_URL')
        monkeypatch.setattr(mediator, "TOKEN_SECONDS", 0)
        mediated.shell('curl -s -H "X-Key: $FILES_TOKEN" $FILES_URL')
        assert mediated.logged("egress", "reason") == [("credential_misused",)] * 3
        assert mediated.dialled == []
