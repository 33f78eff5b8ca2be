"""Card numbers, and data about people."""

import re
from collections.abc import Iterator

from sandwatch.redaction.patterns import linear
from sandwatch.redaction.rule import Family, Hit, Rank, Rule, pattern_rule

_CARD = r"\b[2-6]\d{3}(?:\d{9,15}|(?: \d{4}){3}(?: \d{3}\b)?|(?:-\d{4}){3}|[ -]\d{6}[ -]\d{4,5})\b"
_ISSUED = re.compile(
    rb"4\d{15}|4\d{18}"  # Visa
    rb"|(?:5[1-5]\d\d|222[1-9]|22[3-9]\d|2[3-6]\d\d|27[01]\d|2720)\d{12}"  # Mastercard
    rb"|3[47]\d{13}|3(?:0[0-5]|[68]\d)\d{11}"  # American Express, Diners Club
    rb"|(?:6011|64[4-9]\d|6[25]\d\d|352[89]|35[3-8]\d)\d{12}"  # Discover, UnionPay, JCB
)
# A number that goes on is a decimal fraction, part of an id, or one of a row of numbers.
_JOINED_BEFORE = re.compile(rb"(?:\d[.,]|[\w][-+]|\d{4} |[./])\Z")
_JOINED_AFTER = re.compile(rb"[.-]\w| \d{4} \d{4}")
_DOUBLED = bytes.maketrans(b"0123456789", b"0246813579")
_NOT_A_MAILBOX = re.compile(rb"git@.*|.*\.(?:png|jpe?g|gif|svg|webp|service|socket|js|css)")


def _passes_luhn(digits: bytes) -> bool:
    weighted = digits[-1::-2] + digits[-2::-2].translate(_DOUBLED)
    return (sum(weighted) - len(weighted) * ord("0")) % 10 == 0


def _cards(data: bytes) -> Iterator[Hit]:
    for match in linear(_CARD).finditer(data):
        start, end = match.span()
        if _JOINED_BEFORE.search(data[max(start - 5, 0) : start]) or _JOINED_AFTER.match(data, end):
            continue
        # Three more digits are the end of a long number, or the security code of a usual one.
        for stop in (end, start + 19) if end - start == 23 else (end,):
            digits = data[start:stop].translate(None, b" -")
            if _ISSUED.fullmatch(digits) and _passes_luhn(digits):
                yield Hit(start, stop, "card_number", Rank.GUESS, b"ending " + digits[-4:])
                break


def _is_iban(value: bytes) -> bool:
    text = value.replace(b" ", b"").decode()
    return int("".join(str(int(char, 36)) for char in text[4:] + text[:4])) % 97 == 1


CARD_RULES = (Rule(_CARD, _cards, Family.RUNS),)
PERSONAL_RULES = (
    pattern_rule(
        "email_address",
        r"\w[\w.+-]*@(?:[A-Za-z0-9-]+\.)+[A-Za-z]{2,}\b",
        rank=Rank.GUESS,
        check=lambda value: not _NOT_A_MAILBOX.fullmatch(value),
    ),
    pattern_rule(
        "phone_number",
        r"(?:^|[^\w.+-])(?P<secret>\+[1-9](?:[ .-]?\(?\d\)?){8,14}|\(\d{3}\) ?\d{3}-\d{4}"
        r"|[2-9]\d\d-\d{3}-\d{4})\b",
        rank=Rank.GUESS,
    ),
    pattern_rule(
        "social_security_number",
        r"(?:^|[^\w-])(?P<secret>[0-8]\d\d-\d\d-\d{4})\b",
        rank=Rank.GUESS,
    ),
    pattern_rule(
        "iban",
        r"\b[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?\b",
        rank=Rank.GUESS,
        check=_is_iban,
    ),
)
