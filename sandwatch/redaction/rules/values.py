"""Whether a value could be a credential, rather than code, prose or a placeholder."""

import re
from enum import Enum, auto

from sandwatch.redaction.budget import spend
from sandwatch.redaction.rules.names import Name, Strength

# A value is judged by its start, so that a long one costs no more than a short one.
JUDGED_BYTES = 200


class Setting(Enum):
    LITERAL = auto()  # Quoted, or where no code can be, as in an environment variable.
    CONFIG = auto()  # Unquoted, where a plain word is more likely a value than a variable.
    CODE = auto()  # Unquoted, and may well be an expression.
    BESIDE = auto()  # Merely next to the name.


_PLACEHOLDER = re.compile(
    rb"""(?x)
      [\W_]* | \W*[xX*.#_-]{3,}\W* | .*(?:\*{4}|\.\.\.|\xe2\x80\xa6|[xX]{6}|\xe2\x80\xa2).*
    | \$(?:[A-Z_][A-Z0-9_]*|[a-z_]+\d?|[a-z]+(?:[A-Z][a-z]+)+|\d|env:\w+)(?:[\W].*)?
    | .*(?:\$\{|\$\(|\{\{|\#\{|<%|%\(\w+\)|\{[a-zA-Z_][\w.]*(?:![rs])?\}|\{\d?\}).*
    | %[sdrvq]\W* | (?:%\w+|.[A-Z]*_[A-Z_]+)% | <[^<>]*>?\W* | \[[A-Za-z _-]+\]?
    | :[a-z_]+ | @[A-Za-z_]+@? | __\w+__
    | -----.* | --?[a-z][a-z-]*(?:=.*)? | (?:op|vault|arn|env|file|fd|ref\+\w+|ENC)[:\[].*
    | (?i:(?:your|insert|enter|replace|put|add)[\W_][a-z_ -]*|your[a-z]*|[a-z_ -]*[_ -]here
      |(?:my|the|some|a|user|new|old)?[_ -]?(?:pass(?:word|wd|phrase)?|pwd|token|(?:api)?[_ -]?key)
        \W{0,2})
    """,
    re.DOTALL,
)
_NOT_VALUES = frozenset(
    b"true false yes no on off none null nil undefined empty unset set required optional enabled"
    b" disabled redacted hidden masked filtered removed omitted placeholder example todo tbd n/a"
    b" str string bytes int bool boolean number any text varchar char object list dict array value"
    b" will error invalid incorrect wrong missing expired failed ok unknown default auto prompt"
    b" not and the for with from this that self new await async lambda function return var const"
    b" bearer basic include omit same-origin read write always never sensitive username"
    b" stdin".split()
)
_LOCATION = re.compile(rb"(?:~|\.{1,2}|[A-Z]:)?[/\\][\w.@ -]*[a-z]{3}[\w./\\@ -]*|\w+://.*")
_PATTERN = re.compile(
    rb"\[\^?(?:\\[wWdsv]|a-z|A-Z|0-9)|\(\?[:=!iP]|\w:`|=\"|\A[a-z]+:\"|a-zA-Z|\A\\s[*+]"
)
_CONSTANT = re.compile(
    rb"(?:[A-Z]+\d{0,4}_){3,}[A-Z]+\d{0,4}(?:\(.*)?|[\w.]*P(?:rivate|ublic)Key.*"
)
_FILE = re.compile(
    rb"[\w./-]+\.(?:pem|key|json|txt|ya?ml|crt|p12|pub|py|js|go|md|conf|env|html)"
    rb"|[\w.=-]+/[\w./=-]+\.[a-z]{2,7}"
)
_PART = rb"(?:[A-Z]?[a-z]++\d{0,3}+|[A-Z]{2,}+\d{0,3}+|[_.$?]|::|->)"
_EXPRESSION = re.compile(
    rb"[(\[{].*|[a-z]\w*\.[A-Z]\w*Key\w*|[a-z]\w*\((?:[a-z]+[.,)]|\Z).*|OBJ_.*|[*&!@+~-]*(?:\w|%s++)(?:[(\[<{].*)|[*&!]+[a-zA-Z_.]+|0x[0-9a-fA-F]{1,8}[uUlL]*"
    rb"|(?:self|this|os|var|local|data|config|conf|cfg|settings|args|opts|options|process|req"
    rb"|request|env|ctx|params|props)\??\.[\w.?]+|[a-z_]\w*(?:\??\.[A-Za-z_]+)+!?|\w+(?:::|->)\w.*"
    % _PART,
    re.DOTALL,
)
_IDENTIFIER = re.compile(rb"_*[A-Za-z]+\d{0,3}(?:[_.-][A-Za-z]+\d{0,3})*")
_CAMEL_CASE = re.compile(rb"[a-z]+(?:[A-Z][a-z]{2,})+")
_ABOUT_SECRETS = re.compile(rb"(?i)pass(?:word|wd|phrase)|token|key|secret|credential|auth")
_TECHNICAL = re.compile(
    rb"(?i)(?:[a-z]*[_-])*(?:sha|md|aes|rsa|utf|base|u?int|float|[uif]|[xv]|pkcs|ed|hs|rs|es|oauth"
    rb"|amd|arm|latin|pbkdf|argon|ipv|tls|ssl|rfc|cve|iso|python|win|p|http|krb|ec|s|x\.)[_#-]?\d[\d.]*[a-z]{0,2}"
    rb"(?:[_/-][a-z0-9]+)*\W*|v?\d+(?:[.:/-]\d+)+\w{0,6}\W*|\d+-?[a-z]{1,10}\W*"
    rb"|(?:localhost|[a-z]+\.[a-z.]+):\d{2,5}\W*"
)
_SYMBOL_INSIDE = re.compile(
    rb"[A-Za-z][!@#$%^&*+~].|[A-Z][a-z]{3,}[!@#$]|[!@#$%^&*][A-Za-z]+[!@#$%^&*]"
)
_HEX = re.compile(rb"(?:0x)?[0-9a-fA-F-]{16,}")
_NAMES_CRYPTOGRAPHY = re.compile(
    rb"P(?:rivate|ublic)Key|PKCS\d|(?:Keys?|Pwd|Get|Attr)[A-Z-][A-Za-z][a-z]{2}"
)
_PADDED = re.compile(rb"(?:[A-Za-z0-9+/]{4})+[A-Za-z0-9+/]{2}(?:[AEIMQUYcgkosw048]=|==)")
_RUN = re.compile(rb"[A-Za-z0-9]{8,}")
_DIGITS = re.compile(rb"\d+")
_WORDS = re.compile(rb"[A-Z]?[a-z]{3,}|[A-Z]{4,}")
_NOT_GENERATED = re.compile(
    rb"\s|\*{3}|\.{3}|[xX]{4}|[\x80-\xff]|\A\$\{\w\w+[:}]|\A[a-z_.]{3,}[(\[][\"']"
)
_ENDS_IN_DIGITS = re.compile(rb"[A-Z][a-z]{3,}\d+\Z")
_PIN = re.compile(rb"\d{3,8}")


def looks_random(value: bytes, shortest: int = 16) -> bool:
    """Whether a machine made this up."""
    value = value[:JUDGED_BYTES]
    if len(value) < shortest:
        return False
    spend(2 + len(value) * 0.2)
    if _HEX.fullmatch(value):
        return len(set(value)) > 5
    if len(value) >= 24 and _PADDED.fullmatch(value):
        return True
    if _NAMES_CRYPTOGRAPHY.search(value):
        return False
    runs = b" ".join(_RUN.findall(value))
    if len(runs) * 3 < len(value):
        return False
    if len(_DIGITS.findall(runs)) >= 3:
        return True
    vowels = len(runs) - len(runs.translate(None, b"aeiouyAEIOUY"))
    if runs.islower() or runs.isupper():
        return vowels < 0.26 * len(runs) and len(runs) >= 16 and len(set(runs)) > 9
    in_words = sum(map(len, _WORDS.findall(runs))) / len(runs)
    return in_words < 0.6 or (in_words < 0.85 and vowels < 0.26 * len(runs))


def looks_chosen(value: bytes) -> bool:
    """Whether this has the mix of characters that marks a password out from words."""
    value = value[:JUDGED_BYTES]
    spend(1)
    if len(value) < 6 or _TECHNICAL.fullmatch(value):
        return False
    has_mix = value.lower() != value.upper() and _DIGITS.search(value)
    return bool(has_mix or _SYMBOL_INSIDE.search(value)) or looks_random(value, 10)


def is_name(value: bytes) -> bool:
    """Such as `dbPassword`."""
    return bool(_CAMEL_CASE.fullmatch(value[:JUDGED_BYTES]))


def is_literal(value: bytes) -> bool:
    """Whether this is a value at all, and not something that stands for one."""
    value = value[:JUDGED_BYTES]
    spend(2 + len(value) * 0.12)
    if value.lower().rstrip(b".,:;!?)") in _NOT_VALUES:
        return False
    return not _PLACEHOLDER.fullmatch(value) or _is_scrambled(value)


def _is_scrambled(value: bytes) -> bool:
    """A generated password holds brackets and dollar signs too, but no words between them."""
    if len(value) < 12 or value.islower() or value.isupper() or _NOT_GENERATED.search(value):
        return False
    in_words = sum(map(len, _WORDS.findall(value)))
    return in_words < 0.45 * len(value) and len(set(value)) > 0.7 * min(len(value), 40)


def is_credential(name: Name, value: bytes, setting: Setting) -> bool:
    value = value[:JUDGED_BYTES]
    if name.kind == "pin":
        return len(value) > 3 - (setting is Setting.LITERAL) and bool(_PIN.fullmatch(value))
    if name.strength is Strength.WEAK and not looks_random(value):
        return False
    if len(value) < 4 or not is_literal(value):
        return False
    if _PATTERN.search(value) or _CONSTANT.fullmatch(value):
        return False
    if _FILE.fullmatch(value) or (_LOCATION.fullmatch(value) and not _is_base64(value)):
        return False
    if setting in (Setting.LITERAL, Setting.CONFIG) and _is_scrambled(value):
        return True
    if setting is not Setting.LITERAL and _EXPRESSION.fullmatch(value) and not _is_base64(value):
        return False
    if b" " in value or b"\n" in value:
        is_phrase = name.strength is Strength.PASSWORD or name == (Strength.SECRET, "secret")
        return is_phrase and setting is Setting.LITERAL and _is_passphrase(value)
    is_password = name.kind == "password"
    if setting is Setting.BESIDE and name.strength is Strength.TOKEN and b"=" in value.rstrip(b"="):
        return False
    if name.strength is Strength.WEAK:
        return True
    if setting is Setting.BESIDE and not is_password:
        return looks_random(value)
    if setting in (Setting.CODE, Setting.BESIDE) or name.strength is Strength.TOKEN:
        if looks_random(value):
            return True
        is_long_enough = is_password or len(value) >= 8
        return is_long_enough and looks_chosen(value) and not _is_variable(value, setting)
    if name.strength is Strength.SECRET and len(value) < 6:
        return False
    if looks_chosen(value) or not _IDENTIFIER.fullmatch(value):
        return not _TECHNICAL.fullmatch(value) or is_password
    if value == name.kind.encode() and setting is not Setting.LITERAL:
        return False
    if setting is not Setting.LITERAL and is_name(value):
        return False
    return not _names_a_secret(value) and (is_password or len(value) >= 8 or value.islower())


def _is_base64(value: bytes) -> bool:
    return len(value) >= 32 and value.translate(None, b"+/=").isalnum() and _is_mixed(value)


def _is_mixed(value: bytes) -> bool:
    return not value.islower() and looks_random(value)


def _is_variable(value: bytes, setting: Setting) -> bool:
    """Such as `password2` or `key_256`."""
    if setting is Setting.LITERAL or not _IDENTIFIER.fullmatch(value):
        return False
    return value.islower() and (b"_" in value or value[:-1] in (b"password", b"token", b"secret"))


def _names_a_secret(value: bytes) -> bool:
    """Such as `DB_PASSWORD`, `X-Api-Key` or `SecretStr`."""
    if not _ABOUT_SECRETS.search(value):
        return False
    is_variable = value.count(b"_") == 1 or value.startswith(b"_") or value.endswith(b"_key")
    return is_variable or not value.islower() or b"." in value


def _is_passphrase(value: bytes) -> bool:
    """A few words can be a passphrase, but are more often a label or a message."""
    words = value.lower().split()
    if not value.isascii() or value != value.strip() or value.endswith((b".", b":", b"?")):
        return False
    if any(map(looks_chosen, value.split())) or _ENDS_IN_DIGITS.search(value):
        return len(words) <= 6
    if len(words) >= 12:
        return all(word.isalpha() for word in words) and value.islower()
    return value.islower() and b"password" not in value and _NOT_VALUES.isdisjoint(words)
