"""Credentials in URLs, connection strings, headers and cookies."""

import re
from collections.abc import Iterator

from sandwatch.redaction.budget import spend
from sandwatch.redaction.encodings import base64_text
from sandwatch.redaction.patterns import linear
from sandwatch.redaction.rule import Family, Hit, Rank, Rule, pattern_rule
from sandwatch.redaction.rules.values import is_literal, looks_chosen, looks_random

_AUTHORIZATION = re.compile(
    rb"(?:([A-Za-z][\w-]{1,23}) +(?:(?:token|key)=\"?)?)?([\w.~+/:|!@#$%^*\xff-]++=*+)"
)
_SCHEMES = (b"bearer", b"basic", b"token", b"apikey", b"api-key", b"bot", b"negotiate", b"ntlm")
_COOKIE = re.compile(rb"""([\w.$%-]{1,80}+)="?([^\x00-\x20;"'\\,&]*+)"?(?:; ?|\Z)?""")
_SESSION_COOKIE = re.compile(rb"(?i)sess|sid|auth|token|jwt|login|remember|secret|csrf|xsrf")
_PLAIN_COOKIE = re.compile(rb"(?i)_ga.*|_gid|_fbp|_+utm.*|expires|path|domain|max-age|samesite")
_BEARER = r"\b(?:[Bb]earer|BEARER|Basic) [\w.~+/-]{12,}"
_HOST = r"(?P<where>[\w.-]+)"
_AT_HOST = r"://\S*@"
_IN_URL = r"""[^\x00-\x20"'<>\\/]"""
_NOT_PASSWORD = re.compile(rb"(?i)x-oauth-basic|\d{1,5}[/?#].*|\[.*|[^@]*[a-z]\.[a-z]{2,4}/.*")


def authorization(data: bytes, start: int) -> list[Hit]:
    """Read the value of an Authorization header."""
    match = _AUTHORIZATION.match(data, start)
    if not match:
        return []
    spend(4 + len(match[0]) * 0.02)
    scheme, value = (match[1] or b"").lower(), match[2].rstrip(b".:")
    span = match.start(2), match.start(2) + len(value)
    if scheme == b"basic" and b":" in (pair := base64_text(value)):
        user, _, password = pair.partition(b":")
        return [Hit(*span, "basic_auth", Rank.SYNTAX, secret=password or user)]
    is_secret = looks_random(value) or (scheme in _SCHEMES and looks_chosen(value))
    if scheme == b"bearer" and len(value) >= 8 and not value.isalpha():
        is_secret = is_secret or value.islower()
    # A signed request names its key after the scheme, and has its signature further on.
    if not is_secret or not is_literal(value) or (value.endswith(b"=") and len(value) < 16):
        return []
    return [Hit(*span, "bearer_token", Rank.SYNTAX)]


def cookies(data: bytes, start: int) -> list[Hit]:
    """Read the value of a Cookie or Set-Cookie header."""
    hits = []
    for _ in range(100):
        if not (match := _COOKIE.match(data, start)):
            break
        spend(3)
        name, value = match.groups()
        is_session = _SESSION_COOKIE.search(name) and looks_chosen(value) and is_literal(value)
        if is_session or (looks_random(value) and not _PLAIN_COOKIE.fullmatch(name)):
            hits.append(Hit(*match.span(2), "session_cookie", Rank.SYNTAX, name))
        start = match.end()
    return hits


def _bare_scheme(data: bytes) -> Iterator[Hit]:
    for match in linear(_BEARER).finditer(data):
        for hit in authorization(data, match.start()):
            if hit.secret or looks_random(data[hit.start : hit.end]):
                yield hit


def _curl_cookies(data: bytes) -> Iterator[Hit]:
    for match in linear(_COOKIE_FLAG).finditer(data):
        yield from cookies(data, match.start(1))


_COOKIE_FLAG = r"""\s(?:-b|--cookie) ["']?(\w)[\w.-]*="""


def _is_url_password(value: bytes) -> bool:
    return is_literal(value) and not _NOT_PASSWORD.fullmatch(value[:200])


RULES = (
    Rule("(?:[Bb]earer|BEARER|Basic) ", _bare_scheme),
    Rule(r"\s(?:-b|--cookie) ", _curl_cookies),
    # A password is often left unescaped, so it runs to the last @ before the host.
    pattern_rule(
        "url_password",
        rf"""://[^\x00-\x20"'<>\\/:?#\[]*:(?P<secret>{_IN_URL}+|[^\x00-\x20"'<>\\@:]+)@\[?{_HOST}""",
        check=_is_url_password,
        trigger=_AT_HOST,
        family=Family.RUNS,
    ),
    # With both an @ and a slash in it, only a port or a domain shows where the host is.
    pattern_rule(
        "url_password",
        rf"://[\w.-]*:(?P<secret>{_IN_URL}*@\w+/{_IN_URL}+)@(?P<where>[a-z][\w-]*)(?::\d|\.[a-z])",
        check=is_literal,
        trigger=r"@\w+/[^\s/@]+@",
        family=Family.RUNS,
    ),
    pattern_rule(
        "token",
        rf"://(?P<secret>[\w.~%+-]{{20,}})(?::|:x-oauth-basic)?@{_HOST}",
        check=looks_random,
        trigger=_AT_HOST,
        family=Family.RUNS,
    ),
    # Go's MySQL driver, and Oracle's.
    pattern_rule(
        "url_password", rf"\w:(?P<secret>{_IN_URL}+)@(?:tcp|unix)\({_HOST}?", check=is_literal
    ),
    pattern_rule(
        "url_password", rf"jdbc:oracle:\w+:\w+/(?P<secret>{_IN_URL}+)@/*{_HOST}?", check=is_literal
    ),
    pattern_rule(
        "url_signature",
        r"(?:[?&;](?:sig|[Ss]ignature|oauth_signature)|, ?Signature)=(?P<secret>[\w%+/~-]{20,}=*)",
    ),
    pattern_rule("token", r"[?&]code=(?P<secret>[\w%/.~-]{20,}=*)", check=looks_random),
    pattern_rule(
        "webhook_url",
        r"(?P<where>hooks\.slack\.com/(?:services|workflows|triggers)/\w+/\w+"
        r"|discord(?:app)?\.com/api/webhooks/\d+|webhook\.office\.com/webhookb2"
        r"|hooks\.zapier\.com/hooks/catch/\d+|outlook\.office\.com/webhook)/(?P<secret>[\w@/-]{6,})",
        rank=Rank.SHAPE,
        check=is_literal,
    ),
    pattern_rule("webhook_url", r"/(?:web)?hooks?/(?P<secret>[\w-]{24,})", check=looks_random),
)
