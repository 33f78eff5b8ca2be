"""What a name, such as a variable, key, header or flag, says about its value."""

import re
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

MAX_NAME_LENGTH = 160


class Strength(Enum):
    PASSWORD = auto()  # Anything can be one.
    SECRET = auto()  # Surely a credential, unless it is a word or two about one.
    TOKEN = auto()  # Often something else, so the value must not be plain words.
    WEAK = auto()  # Only a random value counts.
    HEADER = auto()
    COOKIES = auto()


class Name(NamedTuple):
    strength: Strength
    kind: str


# The names worth classifying, as an RE2 pattern from the telling word to the end.
TELLING = (
    r"(?i:pass(?:words?|wd|wort|phrase|code)?|pwd?|pswd|psk|secrets?|token|authtok|keys?|cred(?:ential)?s?"
    r"|auth|authorization|cookies?|sig|signature|salt|pepper|sess?(?:ion)?id|mnemonic|bearer|jwt"
    r"|hmac|otp|(?:\b|_)(?:pin|pat|sas|sk|cv[vc]|seed)|phrase|appid|contrase\w+a|senha|community)"
    r"(?:[0-9]+|[_.-]\w[\w.-]*|[A-Z][a-z]\w*)?"
)
# Words that may stand before the telling one with a space between, as in "API key".
SPACED = (
    r"(?i:(?:api|access|secret|private|licen[sc]e|account|auth|master|seed|recovery"
    r"|cache|public|idempotency|partition|object|page|gpg:?) ){0,2}"
)


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_PASSWORD = re.compile(
    r"\w*(?:passw(?:or)?ds?|passwort|passphrase|passcode|pswd|pwd)|pw|psk|mnemonic|senha|masterauth"
    r"|authtok"
    r"|(?:db|pg|ssh|smtp|mail|ftp|sql|mysql|root|admin|user|bind|store|key|require|src(?:store|key)"
    r"|dest(?:store|key)|proxy|new|old)(?:pass|pw)|pass"
)
_SECRET_KEYS = _words(
    "api access secret private priv auth app application account master admin client consumer"
    " encryption encrypt decryption signing license licence subscription service shared preshared"
    " deploy webhook hmac jwt aes crypto write ingest integration unseal recovery root functions"
)
_PLAIN_KEYS = _words(
    "socket by "
    "cache idempotency public pub publishable primary partition sort foreign routing object row"
    " dedup dedupe deduplication host gpg pgp lock unique group hash range file storage bucket s"
    " message record state config index lookup search site issue project metric event span item"
    " kms verify verification websocket restore parent node entity resource shard map translation"
)
_SECRET_TOKENS = _words(
    "api access auth refresh bearer session secret private bot oauth security personal admin"
)
_PLAIN_TOKENS = _words(
    "page next continuation pagination cursor sync change resume idempotency request pad eos bos"
    " unk sep cls mask stop start end special cancel cancellation lock prev previous last first"
    " current input output max min num per client progress fencing key"
)
_PLAIN_PASSES = _words("first second third last next render compiler single multi by one two")
# After the telling word these change nothing...
_NEUTRAL = _words(
    "value val str string text plain plaintext raw data base b hex enc encoded encrypted prod"
    " production dev staging test live old new confirm confirmation v"
)
# ...and these make the name one for something about the secret.
_ABOUT = _words(
    "id ids name names file files path dir url uri endpoint type kind length len size count limit"
    " ref arn env var header prefix suffix field param label format policy expiry expires at ttl"
    " timeout version method mode algorithm alg fingerprint sha digest checksum etag usage user"
    " username host provider source location regex pattern command cmd stdin py js json go txt md"
    " pem yaml yml h c rs ts html index address alias chars uuid guid thumbprint hint time error"
    " defaults flag flags hashers validators"
)
_WEAK = _words("auth salt pepper bearer jwt hmac pat sas sk appid sig seed")
_COMPOUND = re.compile(
    r"(api|access|secret|private|auth|app|account|master|client|license|refresh|session|bot|\w+?)"
    r"(key|token|secret)"
)
_SESSION_COOKIES = ("sessionid", "JSESSIONID", "jsessionid", "PHPSESSID")


def classify(name: bytes) -> Name | None:
    """Return what `name` promises about its value, if anything."""
    return _classify(name[-MAX_NAME_LENGTH:])


@lru_cache(maxsize=8192)
def _classify(raw: bytes) -> Name | None:
    name = raw.decode(errors="ignore")
    if name.endswith(_SESSION_COOKIES):
        return Name(Strength.WEAK, "session_cookie")
    words = [word.lower() for word in _WORD.findall(name)]
    while words and words[-1] in _NEUTRAL:
        words.pop()
    if not words or words[-1] in _ABOUT:
        is_vault_secret = words[-2:] == ["secret", "id"]
        return Name(Strength.WEAK, "secret") if is_vault_secret else None
    if found := _by_last_word(words, shouted=name.isupper()):
        return found
    # As in PASSWORD_FOR_REPORTS: the telling word is not the last.
    for end in range(len(words) - 1, max(len(words) - 4, 0), -1):
        found = _by_last_word(words[:end], shouted=False)
        if found and found.strength in (Strength.PASSWORD, Strength.SECRET):
            return Name(Strength.TOKEN if name.isupper() else Strength.WEAK, found.kind)
        if found and found.strength is Strength.TOKEN:
            return Name(Strength.WEAK, found.kind)
    return None


def _by_last_word(words: list[str], *, shouted: bool) -> Name | None:
    before, last = ["", *words][-2:]
    if compound := _COMPOUND.fullmatch(last):
        before, last = compound.groups()
    if last == "pass" and not (before and shouted):
        return None if before in _PLAIN_PASSES else Name(Strength.TOKEN, "password")
    if _PASSWORD.fullmatch(last) or (before, last) in (("pass", "phrase"), ("seed", "phrase")):
        return Name(Strength.PASSWORD, "password")
    match last:
        case "authorization":
            return Name(Strength.HEADER, "bearer_token")
        case "cookie" | "cookies":
            return Name(Strength.COOKIES, "session_cookie")
        case "secret" if before not in ("existing", "pull"):
            return Name(Strength.SECRET, "secret")
        case "key" | "keys" if before not in _PLAIN_KEYS:
            kind = "aws_secret_access_key" if words[-3:-1] == ["secret", "access"] else "api_key"
            if before in _SECRET_KEYS:
                return Name(Strength.SECRET if last == "key" else Strength.TOKEN, kind)
            return Name(Strength.WEAK, kind)
        case "token" if before not in _PLAIN_TOKENS or (shouted and before == "client"):
            return Name(Strength.SECRET if before in _SECRET_TOKENS else Strength.TOKEN, "token")
        case "secrets" | "cred" | "creds" | "credential" | "credentials":
            return Name(Strength.TOKEN, "secret")
        case "auth" if shouted:
            return Name(Strength.TOKEN, "secret")
        case "pin" | "otp" | "cvv" | "cvc" if len(words) <= 3:
            return Name(Strength.TOKEN, "pin")
        case "community" if before == "snmp":
            return Name(Strength.SECRET, "secret")
        case "signature" if before in ("amz", "goog", "access"):
            return Name(Strength.WEAK, "url_signature")
    return Name(Strength.WEAK, "secret") if last in _WEAK else None
