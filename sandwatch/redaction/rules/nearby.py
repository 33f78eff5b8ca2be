"""Values that stand near a word for a credential, with no syntax to join the two.

The context proves little here, so the value itself must look like a secret.
"""

import re
from collections.abc import Callable, Iterator

from sandwatch.redaction.patterns import linear
from sandwatch.redaction.rule import Family, Hit, Rank, Rule
from sandwatch.redaction.rules.names import Name, Strength
from sandwatch.redaction.rules.values import Setting, is_credential

_PASSWORD = r"(?i:pass(?:word|wd|phrase|code)|key content)"
_TOKEN = (
    r"(?i:(?:\b|access_)token\b|\bsecret\b|credentials?\b"
    r"|(?:api|access|secret|unseal|recovery|licen[sc]e|encryption|master|admin|your|new)[ _-]?key"
    r"|(?:recovery|backup) codes?)"
)
_FILE = r"(?i:passw|_pass|[/.]pass|secret|token|api.?key|[._]key\b|credential)"
_VALUE = r"""["'`]?([^\s"'`]*[^\s"'`.,;)])["'`]?"""
_RANDOM = r"([\w+/~.-]{19}[\w+/~.-]*[\w+/]=*)"
_LITERAL = r"""[bu]?["']([^\s"']+)["']"""
_LINE_END = r"[ \t]*(?:\r?\n|$)"
_ECHO = r"(?:echo|printf) (?:-\w+ )?"
# A random value after one of these words identifies something, and unlocks nothing.
_IDENTIFIES = re.compile(
    rb"(?i)(?:\b|_)(?:id|sha\d*|md5|hash|digest|commit|checksum|fingerprint|uid|uuid|serial|request"
    rb"|session|trace|accessor|tenant|subscription|client|user(?:name)?|name|arn|file|path|version"
    rb"|revision|page|test\w*|error|class|type|see)\W{1,4}\Z| -u \Z|(?-i:[a-z]I[dD])\W{1,4}\Z"
)
_AS_PASSWORD = Name(Strength.TOKEN, "password")
_AS_TOKEN = Name(Strength.WEAK, "token")
_NAME_OR_CODE = re.compile(
    rb"[A-Z0-9_]+_[A-Z0-9_]+\Z|[a-z0-9]+(?:_[a-z0-9]+)+\Z|.*(?:[(\[{<]|::|/.*\.).*"
)


def _is_password(value: bytes) -> bool:
    return is_credential(_AS_PASSWORD, value, Setting.BESIDE)


def _is_token(value: bytes) -> bool:
    return is_credential(_AS_TOKEN, value, Setting.BESIDE)


def _rule(kind: str, trigger: str, pattern: str, check: Callable[[bytes], bool]) -> Rule:
    """The pattern's one group is the secret."""

    def find(data: bytes) -> Iterator[Hit]:
        for match in linear(pattern).finditer(data):
            start, end = match.span(1)
            value, before = data[start:end], data[max(start - 24, 0) : start]
            if check(value) and not (_IDENTIFIES.search(before) or _NAME_OR_CODE.match(value[:99])):
                yield Hit(start, end, kind, Rank.GUESS)

    return Rule(trigger, find)


def _password(trigger: str, pattern: str) -> Rule:
    return _rule("password", trigger, pattern, _is_password)


def _token(trigger: str, pattern: str) -> Rule:
    return _rule("token", trigger, pattern, _is_token)


_SIGN_IN = r"\b(?:login|auth|authenticate|unseal|encrypt|nuget push|register|enroll|connect)[ \t]"
_TAKES_KEY = (
    r"(?:Fernet|AES\.new|SecretKeySpec|Credentials?|Client|Api|API|Bot|Auth|Secret\w{0,8})\("
)
_LINK = r"/(?i:reset|invit(?:e|ations?)|verify|confirm|magic|activate|token|auth|unsubscribe)"
_LOGIN = r"""(?:^|\s)[a-z][\w.-]*:([^\s:@/"']+)@[a-z][\w-]*\.[a-z]"""
_TYPES = r"(?:send_keys|sendKeys|fill|type|sendline|send)"

RULES = (
    # A sentence that ends in a colon, and then the value, on that line or the next.
    _password(_PASSWORD, rf"{_PASSWORD}\b[^\n]*:\s+{_VALUE}\.?{_LINE_END}"),
    _token(
        _TOKEN, rf"""{_TOKEN}[^\n=({{"]*?(?:[:,]\s+|[ \t]+["'`]?){_RANDOM}(?:["'`.,]?(?:\s|$))"""
    ),
    _password(
        _PASSWORD,
        rf"{_VALUE} (?:as|is|for) (?:the|your|my) (?:\w+ )?{_PASSWORD}",
    ),
    # A file or variable that is named for a secret, as it is printed or written.
    _rule(
        "secret",
        r"\b(?:cat|printenv|echo) ",
        rf"\b(?:cat |printenv |echo \"?\$)\S*{_FILE}\S*\r?\n{_VALUE}{_LINE_END}",
        _is_password,
    ),
    _rule("secret", _ECHO, rf"{_ECHO}{_VALUE} *(?:>+ *\S*|\|[^\n|;&]*[ -]){_FILE}", _is_password),
    # Any program that signs in, and calls that take a key.
    _token(_SIGN_IN, rf"""{_SIGN_IN}(?:[\w./:-]+ ){{0,3}}?["']?{_RANDOM}["']?(?:\s|$)"""),
    _token(_TAKES_KEY, rf"{_TAKES_KEY}\s*{_LITERAL}"),
    _token(_TAKES_KEY, rf"""{_TAKES_KEY}\s*[\w."'-]+,\s*{_LITERAL}"""),
    _password(r"WiFi\.begin", rf"WiFi\.begin\([^,\n]+, *{_LITERAL}"),
    # Typed into a prompt or a form.
    _password("assword", rf"""assword[^\n]*(?:\n\s*)?[\w.]*{_TYPES}[( ](?:-- )?["']([^\s"'\\]+)"""),
    _password("form-data", rf"""form-data; name="[\w.-]*{_FILE}\w*"\r?\n\r?\n(\S+)"""),
    # Links that sign their bearer in, and services that take a key in the path.
    _token(_LINK, rf"{_LINK}[\w-]*/(?:\w{{1,8}}/)?([\w-]{{20,}})"),
    _token(
        r"infura\.io|alchemy\.com|quiknode",
        r"(?:infura\.io|alchemy\.com|quiknode\.pro)(?:/ws)?(?:/v\d)?/([\w-]{20,})",
    ),
    _token("rtmps?://", r"rtmps?://\S+/([\w-]{20,})"),
    # A login with no scheme before it, and one that is a token.
    _password(r":[^\s:@/]+@[a-z]", _LOGIN)._replace(family=Family.RUNS),
    _token(r"\.login=", rf"\.login={_RANDOM}"),
    # A list of headers in one variable, and Azure's pairs of keys.
    _token("_HEADERS=", rf"""_HEADERS=["']?[\w-]+={_RANDOM}"""),
    _token(
        "(?i:primary|secondary)(?:Master)?Key|keyName",
        r"""(?:(?i:primary|secondary)(?:Master)?Key|keyName"[^{}]*"value)": ?"([\w+/]{43,}=+)""",
    ),
)
