"""Private keys, whole or in part, and the two halves of an AWS access key."""

import re
from collections.abc import Iterator

from sandwatch.redaction.budget import spend
from sandwatch.redaction.patterns import linear
from sandwatch.redaction.rule import Family, Hit, Rank, Rule, pattern_rule
from sandwatch.redaction.rules.values import looks_random

_LABEL = r"[ +](?:[A-Z0-9]+[ +]){0,2}(?:PRIVATE[ +]KEY(?:[ +]BLOCK)?|Static key V1) ?-{4,5}"
_HEADER = rf"BEGIN{_LABEL}|BEGIN OpenVPN Static key V1-----"
_FOOTER = rf"-{{4,5}} ?END(?: OpenVPN)?{_LABEL}"
_LABEL_CUE = "PRIVATE[ +]KEY|Static key V1"
_BREAK = rb"(?:\s|\\++[nr])"
_LEADING = re.compile(_BREAK + rb"*+")
_TRAILING = re.compile(rb"(?:\s|[nr]\\++)*+")  # Read backwards.
_KEY_LINE = re.compile(rb"[A-Za-z0-9+/]{30,}+")
# In a key with no footer, each line may have a log's prefix, a line number or quotes before it.
_NEXT_LINE = re.compile(
    rb"(?:%s*+(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]{0,100}+)*+"
    rb"(?:%s*+|(?:[^\n]{0,8}+\n)?[^\n]{0,80}?)([A-Za-z0-9+/]{40,}+=*+)" % (_BREAK, _BREAK)
)
_LAST_LINE = re.compile(_BREAK + rb"*+([A-Za-z0-9+/]++=*+)(?![\w:.-])")
_LAST_RUN = re.compile(rb"\s*+(=*+[A-Za-z0-9+/]++)")  # Read backwards.
_BASE64 = "[A-Za-z0-9+/]"
_LINES = rf"{_BASE64}{{40,}}(?:\s+{_BASE64}{{40,}})*(?:\r?\n *{_BASE64}+)?=*"
_AWS_PREFIX = "(?:AKIA|ASIA|ABIA|ACCA|A3T[A-Z0-9])"
_AWS_KEY_ID = _AWS_PREFIX + "[A-Z0-9]{16}"
_AWS_SECRET = r"""(?:^|[\s,;:"'|])([A-Za-z0-9+/]{40})(?:$|[\s,;"'|@\\]|\.\s)"""


def _armoured(data: bytes) -> Iterator[Hit]:
    headers = [match.span() for match in linear(_HEADER).finditer(data)]
    limits = [*(start for start, _ in headers[1:]), len(data)]
    for (_, start), limit in zip(headers, limits, strict=False):
        start = leading.end() if (leading := _LEADING.match(data, start)) else start
        spend(8)
        footer = linear(_FOOTER).search(data, start, limit)
        body = data[start : footer.start()] if footer else b""
        if sum(map(len, _KEY_LINE.findall(body))) * 3 > len(body) or _is_one_word(body):
            trailing = _TRAILING.match(body[::-1])
            end = start + len(body) - (trailing.end() if trailing else 0)
        else:
            end = _end_of_lines(data, start, limit)
        if start < end:
            yield Hit(start, end, "private_key", Rank.SHAPE)


def _tails(data: bytes) -> Iterator[Hit]:
    """The end of a key with no header, as `tail` prints it."""
    floor = 0
    for footer in linear(_FOOTER).finditer(data):
        runs: list[tuple[int, int]] = []
        end = data.rfind(b"\n", floor, footer.start())
        has_header = data.find(b"-BEGIN", floor, footer.start()) >= 0
        while end > floor and not has_header:
            start = max(data.rfind(b"\n", floor, end), floor)
            run = _LAST_RUN.match(data[start:end][::-1])
            if not run or (runs and len(run[1]) < 40):
                break
            runs.append((end - run.end(1), end - run.start(1)))
            end = start
        if runs and runs[0][1] - runs[-1][0] >= 40 and runs[-1][1] - runs[-1][0] >= 20:
            yield Hit(runs[-1][0], runs[0][1], "private_key", Rank.GUESS)
        floor = footer.end()


def _is_one_word(body: bytes) -> bool:
    return len(body) >= 16 and body.strip().translate(None, b"+/=\r\n").isalnum()


def _end_of_lines(data: bytes, start: int, limit: int) -> int:
    end, is_full = start, True
    while line := _NEXT_LINE.match(data, end, limit):
        spend(3)
        end, is_full = line.end(), len(line[1]) >= 64 and not line[1].endswith(b"=")
    last = is_full and _LAST_LINE.match(data, end, limit)
    if last and (looks_random(last[1], 8) if end == start else data[end : end + 1] != b" "):
        return last.end()
    return end


def _aws_key_ids(data: bytes) -> Iterator[Hit]:
    for match in linear(_AWS_KEY_ID).finditer(data):
        start, end = match.span()
        # Base64 holds the prefix now and then, but not at the edge of a word.
        if not (data[start - 1 : start].isalnum() and data[end : end + 1].isalnum()):
            # The console shows a key by its id, whose ends are enough to pick it out.
            locator = b"%s...%s" % (data[start : start + 4], data[end - 4 : end])
            yield Hit(start, end, "aws_access_key_id", Rank.SHAPE, locator)


def _aws_secrets(data: bytes) -> Iterator[Hit]:
    """A secret key has no prefix. Its id nearby, or its length and alphabet, give it away."""
    position = 0
    while match := linear(_AWS_SECRET).search(data, position):
        start, position = match.span(1)
        value = data[start:position]
        if value.islower() or value.isupper() or not looks_random(value):
            continue
        has_id = linear(_AWS_KEY_ID).search(data, max(start - 200, 0), position + 200)
        stands_in_a_line = data[start - 1 : start] == b" " and data[start - 2 : start - 1].isalpha()
        if has_id or (stands_in_a_line and 0 < value.count(b"/") + value.count(b"+") < 5):
            yield Hit(start, position, "aws_secret_access_key", Rank.GUESS)


RULES = (
    Rule(_LABEL_CUE, _armoured),
    Rule(_LABEL_CUE, _tails),
    # With no armour: how PKCS #1, PKCS #8, SEC 1 and OpenSSH keys open.
    pattern_rule(
        "private_key",
        rf"\b(?:MII{_BASE64}{{3}}IBA(?:AK[BC]|DANBgkqhkiG)|MC4CAQAwBQYDK2V|MHcCAQEE|MIGHAgEAMBMG"
        rf"|b3BlbnNzaC1rZXktdjE){_BASE64}{{20,}}(?:\s+{_BASE64}{{40,}})*(?:\r?\n{_BASE64}+=+)?=*",
        rank=Rank.GUESS,
    ),
    pattern_rule("private_key", rf"Private-Lines: \d+\s+(?P<secret>{_LINES})"),
    pattern_rule(
        "private_key", r'"(?:d|p|q|dp|dq|qi|k)": ?"(?P<secret>[\w-]{40,})"', check=looks_random
    ),
    pattern_rule("private_key", r"AGE-SECRET-KEY-1[0-9A-Z]{50,}", rank=Rank.SHAPE),
    Rule(_AWS_PREFIX, _aws_key_ids),
    Rule(_AWS_SECRET, _aws_secrets, Family.RUNS),
)
