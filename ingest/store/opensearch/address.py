"""The URL of a cluster. No error quotes it, as it may hold a password."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

SCHEMES = ("opensearch+https", "opensearch+http")

_FORM = "must be like opensearch+https://user:password@node-1:9200,node-2:9200/sandwatch"


@dataclass(frozen=True)
class Address:
    nodes: tuple[tuple[str, int], ...]
    tls: bool
    credentials: tuple[str, str] | None = field(repr=False)
    # Begins the name of each index. It has no hyphen, so one install's never begins another's.
    prefix: str
    ca: str | None
    replicas: int
    shards: int


def parse_address(url: str) -> Address:
    """Raises `ValueError`, with words that can follow the name of the setting."""
    scheme, _, rest = url.partition("://")
    rest, _, query = rest.partition("?")
    authority, _, prefix = rest.partition("/")
    account, _, nodes = authority.rpartition("@")
    user, _, password = account.partition(":")
    options, tls = dict(parse_qsl(query, keep_blank_values=True)), scheme == SCHEMES[0]
    if scheme not in SCHEMES:
        raise ValueError(_FORM)
    if not re.fullmatch("([a-z][a-z0-9_]{0,49})?", prefix):
        raise ValueError("must have for its path up to 50 small letters, digits and underscores")
    if options.keys() - {"ca", "replicas", "shards"}:
        raise ValueError("takes only the options ca, replicas and shards")
    if not tls and (account or "ca" in options):
        raise ValueError("needs opensearch+https:// for a password or a CA")
    if "ca" in options and not Path(options["ca"]).is_file():
        raise ValueError("names a CA file that does not exist")
    return Address(
        nodes=tuple(map(_node, nodes.split(","))),
        tls=tls,
        credentials=(unquote(user), unquote(password)) if account else None,
        prefix=prefix or "sandwatch",
        ca=options.get("ca"),
        replicas=_number(options, "replicas", least=0),
        shards=_number(options, "shards", least=1),
    )


def _node(text: str) -> tuple[str, int]:
    try:
        node = urlsplit(f"//{text}")
        if node.hostname and node.port != 0:
            return node.hostname, node.port or 9200
    except ValueError:
        pass
    raise ValueError(_FORM)


def _number(options: dict[str, str], name: str, least: int) -> int:
    text = options.get(name, "1")
    if not text.isdecimal() or int(text) < least:
        raise ValueError(f"must give {name} as a whole number, at least {least}")
    return int(text)
