"""Credential files and calls in which position, not a name, marks the secret."""

import re
from collections.abc import Iterator

from sandwatch.redaction.encodings import base64_text
from sandwatch.redaction.patterns import linear
from sandwatch.redaction.rule import Hit, Rank, Rule, pattern_rule
from sandwatch.redaction.rules.values import is_literal, looks_chosen, looks_random

_SECRET_KIND = r"""kind"?: ?"?Secret\b"""
_DOCUMENT = re.compile(rb"(?m)^(?:---|- apiVersion:)")
_DATA = r"""(?m)(?:^( *)(?:data|stringData):\r?\n|"(?:data|stringData)": ?\{)"""
_YAML_ENTRY = re.compile(
    rb"""( ++)([\w.-]++): ++(?:[|>][+-]?\r?\n\1 ++(.*+(?:\n\1 .*+)*+)|["']?([^\r\n"']++)).*+\n?"""
)
_JSON_ENTRY = re.compile(rb"""\s*+"([\w.-]++)": ?"((?:[^"\\]|\\.)*+)",?""")
_BASIC_PAIR = r"""(?:_auth|\bauth)["']? ?[=:] ?["']?([A-Za-z0-9+/]{8,}=*)"""
_STRING = r"""(?P<secret>"[^"\n]+"|'[^'\n]+')"""
_ARGUMENT = r"""(?:"[^"\n]*"|'[^'\n]*'|[\w.$]+), *"""
_LINE = r"(?m:^)[ \t]*"
_VALUE = r"""(?P<secret>"[^"\n]+"|[^\s"\\]+)"""


def _kubernetes_secrets(data: bytes) -> Iterator[Hit]:
    starts = [0, *(match.start() for match in _DOCUMENT.finditer(data))]
    for start, end in zip(starts, [*starts[1:], len(data)], strict=True):
        if not linear(_SECRET_KIND).search(data, start, end):
            continue
        for block in linear(_DATA).finditer(data, start, end):
            position, indent = block.end(), block.group(1) if block.start(1) >= 0 else None
            pattern = _JSON_ENTRY if indent is None else _YAML_ENTRY
            while entry := pattern.match(data, position, end):
                if indent is not None and len(entry[1]) <= len(indent):
                    break
                value, position = entry.lastindex or 0, entry.end()
                if is_literal(entry[value]):
                    name = entry[1 if indent is None else 2]
                    yield Hit(*entry.span(value), "kubernetes_secret", Rank.SYNTAX, name)


def _basic_pairs(data: bytes) -> Iterator[Hit]:
    """Docker and npm keep `user:password` in base64."""
    for match in linear(_BASIC_PAIR).finditer(data):
        if password := base64_text(match.group(1)).partition(b":")[2]:
            yield Hit(match.start(1), match.end(1), "basic_auth", Rank.SYNTAX, secret=password)


def _password(pattern: str, trigger: str = "") -> Rule:
    return pattern_rule("password", pattern, check=is_literal, trigger=trigger)


def _chosen_password(pattern: str, trigger: str = "") -> Rule:
    return pattern_rule(
        "password", pattern, check=lambda v: looks_chosen(v) and is_literal(v), trigger=trigger
    )


RULES = (
    Rule(_SECRET_KIND, _kubernetes_secrets),
    Rule(r"""(?:_|\b)auth["']? ?[=:]""", _basic_pairs),
    # .netrc and .authinfo
    _password(
        r"(?:machine\s+(?P<where>\S+)|default)\s+"
        rf"(?:(?:login|port|account)\s+\S+\s+)+password\s+{_VALUE}",
        r"\b(?:login|port|account)\s",
    ),
    # .pgpass
    _password(
        r"""(?m)(?:^|[\s"'])(?P<where>[A-Za-z][\w.-]*|\d+(?:\.\d+){3}|\*):(?:[1-9]\d{3,4}|\*)"""
        r""":(?:[A-Za-z_][\w-]*|\*):(?:[A-Za-z_][\w.@-]*|\*):(?P<secret>[^\s"']{4,})(?:["']|\r?$)""",
        r":(?:\d{4,5}|\*):[A-Za-z_*]",
    ),
    # /etc/shadow, .htpasswd, LDAP, Django, PostgreSQL and Windows
    pattern_rule(
        "password_hash",
        r"\$(?:[156y7]|2[abxy]|gy|apr1|argon2(?:id|i|d)|scrypt|pbkdf2[\w-]*)\$"
        r"(?:[\w./+=,-]+\$){1,3}[\w./+]{20,}=*|\{S?(?:SHA|MD5)\d*\}[\w+/]{20,}=*"
        r"|(?:pbkdf2_sha\d+|SCRAM-SHA-256)\$[\w$+/=:]{40,}|\$[PH]\$[\w./]{31}",
        rank=Rank.SHAPE,
    ),
    pattern_rule("password_hash", r"(?P<where>\w+):\d+:(?P<secret>[0-9a-f]{32}:[0-9a-f]{32}):::"),
    pattern_rule("password_hash", r"\bmd5[0-9a-f]{32}\b"),
    # Redis, Mosquitto, msmtp, OpenLDAP, keepalived, ssh-like and network devices' configuration
    _password(
        rf"{_LINE}(?P<where>requirepass|masterauth|rootpw|bindpw|auth_pass|r[ow]community"
        rf"|wpa-psk|AuthPass|sentinel auth-pass \S+|snmp-server community)[ \t]+{_VALUE}"
    ),
    _password(rf"(?:enable|username \S+(?: privilege \d+)?) (?:password|secret) [05789] {_VALUE}"),
    _password(rf"(?m:^)(?:ENV|ARG|setx?|setenv) (?P<where>[A-Z_]*PASS(?:WORD|WD)?) +{_VALUE}"),
    _password(rf"(?m): (?:PSK|EAP|XAUTH) {_STRING}\r?$"),
    # Postfix's sasl_passwd, and logins written as a pair.
    _chosen_password(r"(?m:^)\[?(?P<where>[\w.-]+)\]?:(?:25|465|587)[ \t]+[^\s:]+:(?P<secret>\S+)"),
    _chosen_password(
        r"(?i:cred(?:ential)?s?|log ?in|user(?:name)?[/:]pass(?:word)?)(?: are| is| with| as)?:? +"
        r"""[\w.@-]+(?::| / |/)(?P<secret>[^\s"'/:,]*[^\s"'/:,.)])(?:[.,)]?(?:\s|$))"""
    ),
    # Calls that take a user and then a password.
    _password(
        r"(?P<where>\bauth ?[=:] ?[(\[]|(?:Basic|Digest|Ntlm|Proxy)Auth\w*\(|\.login\(|\.auth\(|"
        r"basic_auth\(|Credentials?\(|PasswordAuthentication\(|simple_bind_s\(|\.authenticate\()"
        rf"{_ARGUMENT}{_STRING}",
        r"(?i:auth|authenticat(?:e|ion)|login|credentials?|bind_s) ?(?:[=:] ?)?[(\[]",
    ),
    _password(
        r"(?P<where>getConnection|mysqli?_p?connect|new mysqli|new PDO|new Sequelize|ftp_login"
        r"|\bFTP(?:_TLS)?|create_(?:super)?user"
        rf"|MySQLdb\.connect|pymysql\.connect|DBI->connect)\({_ARGUMENT}{_ARGUMENT}{_STRING}"
    ),
    _password(rf"(?P<where>(?:ssh|client)\.connect)\({_ARGUMENT}\d+, *{_ARGUMENT}{_STRING}"),
    _password(
        r"(?P<where>hashpw|checkpw|bcrypt\.(?:hash|compare)(?:Sync)?|password_hash|make_password)"
        rf"\(b?{_STRING}"
    ),
    pattern_rule(
        "secret",
        r"(?P<where>jwt\.(?:sign|verify|encode|decode)|createHmac)\("
        rf"(?:{_ARGUMENT}|\{{[^{{}}]*\}}, *){_STRING}",
        check=is_literal,
    ),
    # WordPress's keys and salts hold any character, spaces too.
    pattern_rule(
        "secret", r"define\( *'(?P<where>[A-Z_]+_(?:KEY|SALT))', *'(?P<secret>[^'\n]{40,})'"
    ),
    # Netscape's cookie jar
    pattern_rule(
        "session_cookie",
        r"\t(?:TRUE|FALSE)\t\d+\t(?P<where>[\w.-]+)\t(?P<secret>\S+)",
        check=looks_random,
    ),
)
