import shutil

import pytest

from console.server.safety import broker_dangers, dangers, listening_dangers
from tests.support.install import Install


@pytest.fixture
def production(settings):
    settings.PUBLIC_URL = "https://sandwatch.example.com"
    settings.DATABASE_URL = settings.EVENT_STORE_URL = "postgresql://db/a?sslmode=verify-full"
    settings.BROKER_URL = "redis://:hidden@redis/0"
    settings.TRUSTED_PROXIES = ["10.0.0.0/24"]
    assert causes() == []
    return settings


def causes():
    return [cause for cause, _ in (*dangers(), *listening_dangers("10.0.1.5"), *broker_dangers())]


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("PUBLIC_URL", "http://sandwatch.example.com", "in the clear"),
        ("PUBLIC_URL", "http://127.0.0.1:8000", "no TLS proxy"),
        ("ALLOWED_HOSTS", ["*"], "any name"),
        ("TRUSTED_PROXIES", ["0.0.0.0/0"], "any address"),
        ("TRUSTED_PROXIES", ["127.0.0.1/32"], "trusts no proxy"),
        ("DATABASE_URL", "postgresql://a:hidden@db/a", "DATABASE_URL names another"),
        ("DATABASE_URL", "postgresql:///a?host=db&sslmode=prefer", "DATABASE_URL names another"),
        ("EVENT_STORE_URL", "postgresql://events/a", "EVENT_STORE_URL names another"),
        ("BROKER_URL", "redis://redis/0", "no password"),
        ("BROKER_URL", "", "Without a broker"),
        ("DEMO", True, "holds the demo"),
    ],
)
def test_each_danger_is_named(production, name, value, words):
    setattr(production, name, value)
    (cause,) = causes()
    assert words in cause
    assert "hidden" not in cause


@pytest.mark.parametrize("rest", ["localhost/a", "/a?host=/run/postgresql", "db/a?sslmode=disable"])
def test_a_local_database_or_a_stated_choice_needs_no_tls(production, rest):
    production.DATABASE_URL = f"postgresql://{rest}"
    assert causes() == []


def test_keys_may_be_read_by_a_group_but_not_by_everyone(production, tmp_path):
    production.KEYS_DIR = shutil.copytree(production.KEYS_DIR, tmp_path / "keys")
    production.KEYS_DIR.chmod(0o755)
    (production.KEYS_DIR / "root.key").chmod(0o440)
    assert causes() == []
    (production.KEYS_DIR / "root.key").chmod(0o444)
    assert "Every account" in causes()[0]


@pytest.mark.slow
def test_a_node_refuses_before_it_touches_a_database(tmp_path):
    install = Install(tmp_path)
    install.env["SANDWATCH_PUBLIC_URL"] = "http://sandwatch.example.com"
    refused = install.attempt("web", "--port", 0)
    assert (refused.returncode, "Put a TLS proxy in front" in refused.stderr) == (1, True)
    assert not list(install.data.glob("*.sqlite3"))
