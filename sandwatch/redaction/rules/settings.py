"""Settings in which even a plain word is a password, though their syntax alone would not say so."""

from sandwatch.redaction.rule import Family, Rank, Rule, pattern_rule
from sandwatch.redaction.rules.values import is_literal, looks_chosen, looks_random

_LINE = r"(?m:^)[ \t]*"
_END = r";?[ \t]*\r?(?m:$)"
_QUOTED = r""""[^"\n]{3,}"|'[^'\n]{3,}'"""
_VALUE = rf"""(?P<secret>{_QUOTED}|[^\s"'\\;,&(){{}}\[\]=]{{4,}})"""
_VARIABLE = r"(?P<where>(?:[A-Z0-9_]*PASS(?:WORD|WD|PHRASE)|[A-Z0-9_]+_(?:PASS|PWD?|SECRET)))"
_USER = r"""(?i:\buser(?:name)?|\blogin)["']?"""
# Elsewhere these stand for a password. Given to a real account, they are one.
_LAZY = r"(?P<secret>(?:my|new)?[Pp]ass(?:word)?)"
_ACCOUNT = "(?:root|admin|postgres|sa|app|elastic|neo4j|mysql|mongo|default|test|dev)"


def _password(pattern: str, trigger: str = "") -> Rule:
    return pattern_rule("password", pattern, check=is_literal, trigger=trigger)


def _lazy(pattern: str, trigger: str) -> Rule:
    return pattern_rule("password", pattern, rank=Rank.ARGUMENT, trigger=trigger)


RULES = (
    _lazy(
        rf"""\b{_VARIABLE}(?:=|: )["']?{_LAZY}["']?(?:\s|$)""",
        r"""[A-Z](?:=|: )["']?(?:my|new)?[Pp]ass""",
    ),
    _lazy(
        rf"""(?://|-u ["']?){_ACCOUNT}:{_LAZY}(?:[@\s"']|$)""", rf"{_ACCOUNT}:(?:my|new|[Pp]ass)"
    ),
    _lazy(rf"\s-p{_LAZY}(?:\s+[^\s\w]|\s*$)", r"\s-p(?:my|new|[Pp]ass)"),
    # `pass` is seldom a password, except as a variable or after a user.
    _password(
        rf"(?:(?m:^)|export |-e )(?P<where>PASS)=(?P<secret>{_QUOTED}|[A-Za-z]{{4,}}\b)", "PASS="
    ),
    _password(
        rf"""{_USER}(?:=[\w.@-]+[ &;]pass=|: ?["'][\w.@-]+["'],\s*["']?pass["']?: ?"""
        rf"""|: [\w.@-]+\r?\n[ \t]*pass: ){_VALUE}(?:[\s,;&}}]|$)""",
        r"""\bpass["']?[=:]""",
    ),
    # A whole assignment in quotes, whose value may hold spaces.
    _password(
        rf"""(?:-e |--env |Environment=|\bset |(?m:^) *- )["']{_VARIABLE}="""
        r"""(?P<secret>[^\s"'=]+(?: [^\s"'=]+)+)["']""",
        r"""(?:-e |--env |Environment=|set |- )["'][A-Z]""",
    ),
    # Directives: Apache, nginx, Gradle, msmtp, HAProxy
    _password(
        rf"{_LINE}(?:SetEnv|\w+_param|set -\w+|setenv) +{_VARIABLE} +{_VALUE}{_END}",
        "SetEnv |_param [A-Z ]|set -[gxU]|setenv ",
    ),
    _password(
        rf"{_LINE}(?P<where>\w*[Pp]assword) +(?P<secret>{_QUOTED}){_END}", r"""assword ["']"""
    ),
    _password(
        rf"{_LINE}(?i:user(?:name)?)[ \t]+\S+\s+(?i:(?:insecure-)?password)[ \t]+{_VALUE}{_END}",
        r"(?i:password)[ \t]",
    ),
    _password(rf"{_LINE}(?:crypto isakmp key|(?:tacacs|radius)-server key)(?: [067])? {_VALUE}"),
    _password(rf"(?i:PRAGMA (?:re)?key) ?= ?(?P<secret>{_QUOTED})"),
    _password(r"<auth-user-pass>\s+\S+\s+(?P<secret>[^\s<]+)"),
    _password(rf"{_LINE}(?P<where>wpa_passphrase)=(?P<secret>[^\r\n]*\S)"),
    _password(r"""(?P<where>npmAuthIdent): ["']?[\w.@-]+:(?P<secret>[^\s"']+)"""),
    # Typed into a field that is picked out as the password's.
    _password(
        rf"""assword["'\]]{{1,3}}\)\.(?:send_keys|sendKeys|type|fill)\((?P<secret>{_QUOTED})"""
    ),
    _password(rf"{_LINE}stats auth [\w.-]+:{_VALUE}"),
    _password(r"\bWIFI:(?:[A-Z]:[^;\n]*;)*P:(?P<secret>(?:[^;\\\n]|\\.)+);"),
    # Bundler keeps a login under the name of its host.
    pattern_rule(
        "password",
        r"""(?P<where>BUNDLE_\w+__[A-Z]+)(?:: |=)["']?[\w.%-]+:(?P<secret>[^\s"'/]+)""",
        check=is_literal,
    ),
    # What a CI job asks to have hidden.
    pattern_rule("secret", r"""::add-mask::(?P<secret>[^\s"']+)""", check=is_literal),
    pattern_rule(
        "bearer_token",
        r"(?i:WebSocket-Protocol): [\w.-]*(?i:bearer|token), ?(?P<secret>[\w.~+/-]+=*)",
        check=looks_random,
    ),
    # A login to an address, with no scheme before it.
    pattern_rule(
        "password",
        r"""(?:^|[\s'"])(?:[\w.-]+/)?[A-Za-z][\w.-]*:(?P<secret>[^\s:@/"']+)"""
        r"@(?P<where>\d+(?:\.\d+){3})\b",
        check=lambda value: looks_chosen(value) and is_literal(value),
        trigger=r"@\d+\.\d+\.\d+\.\d",
        family=Family.RUNS,
    ),
)
