"""Values that a name gives away, in any syntax that sets the two side by side."""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from sandwatch.redaction.budget import spend
from sandwatch.redaction.patterns import linear
from sandwatch.redaction.rule import Family, Hit, Rank, Rule
from sandwatch.redaction.rules.extent import Value, read_value
from sandwatch.redaction.rules.names import SPACED, TELLING, Name, Strength, classify
from sandwatch.redaction.rules.values import JUDGED_BYTES, Setting, is_credential
from sandwatch.redaction.rules.web import authorization, cookies

_NAME = re.compile(rf"{SPACED}[\w.-]+".encode())
_SCHEME = re.compile(rb"(?i:bearer|basic|token) +(?=\S+\Z)")
# A marker alone, or an encoded delimiter, after which the decoded view is the one to read.
_NOTHING_TO_READ = re.compile(rb"""["']?\xff++["']?(?:\s|\Z)|%2[027]|&(?:quot;|apos;|amp;|\#)""")
_LONG_WORD = re.compile(rb"""[^\s=]{16}|[|>][+-]?\s""")
_QUOTE = r"""\\*["'`]"""
_NAME_END = rf"(?:{_QUOTE}|</\w+>)?[\s,{{]*"
_ASIDE = "(?i:type|sensitive|description)"
_IS = (
    r"(?:(?: has been| was| is)? (?:re)?(?:set|changed|updated) to| is now| is| was| to"
    r"| will be| should be| -+>?| \xe2\x86\x92| ist| es| est|:):?"
)
_TO_VALUE = r"(?i:(?:parameter|string)?value|default|content|string)"

# What may stand between a name and its value. The last `~` marks where the value starts: the rest
# only spares us candidates that could never pass.
_WITH_DIGIT = r"""~(?:["'`]|[^\s]*[0-9!@#$%^&*]|[A-Za-z]*[a-z][A-Z]+[a-z]+[A-Z])"""
# The start of a value that is more than a marker, which spares redacted text a second reading.
_UNMARKED = (
    r"""(?:[^\s=:"'\\\xff]|\\[^"']|["'](?:[^\xff]|$)|["']\xff+[ \t]"""
    r"""|["']?\xff+(?:[^\s"'\\\xff]|\\[^nr"]|["'][^\s,}\\]))"""
)


class _Joint(NamedTuple):
    pattern: str
    setting: Setting | None = None
    # How it opens, if it has loops that run across words. All triggers share one automaton, and
    # such loops would multiply its states until hostile text could keep it building new ones.
    opening: str = ""


_JOINTS = (
    # name=value, "name": "value", name := value, ['name'] => value, ${name:-value}
    _Joint(rf"""(?:{_QUOTE})?[\]*]{{0,2}}[ \t]*(?::=|=>|[?:]?=|:\*\*|:-?)[ \t]*~{_UNMARKED}"""),
    # name: str = "value", name string = "value", name[] = "value", name <- "value"
    _Joint(r"""(?:(?::[ \t]*|[ \t])&?[\w.\[\]]+[ \t]*=|\[\d*\][ \t]*=|[ \t]*<-)[ \t]*~["'`]"""),
    # A value that opens like an operator, and a comparison with a literal.
    _Joint(r"=~[=:][^\s=\"']{8}", Setting.BESIDE, r"=[=:][^\s=\"']"),
    _Joint(r"""["']?[)\]]? *(?:[=!]==?|\.equals\() *~["']""", Setting.BESIDE),
    # The value on the next line, or in a list.
    _Joint(r"""["']?[ \t]*[:=][ \t]*(?:[(\[]|\\\r?\n|\r?\n[ \t]+-?)\s*~["']""", Setting.BESIDE),
    _Joint(
        r":[ \t]*\r?\n[ \t]*(?:- )?~[^\s:]*[0-9][^\s:]*(?:\r?\n|$)", Setting.BESIDE, r":[ \t]*\r?\n"
    ),
    # <name>value</name>
    _Joint(
        r""""?(?: [^<>\n]*)?>\s*(?:<!\[CDATA\[)?~[^<\s][^<\n]*\s*(?:</|\]\]>)""",
        Setting.LITERAL,
        r""""?(?: ?>| [\w:-]+=["'])""",
    ),
    # A name that is itself a value: name="…" value="…", in XML, YAML, JSON, HCL or a command.
    _Joint(
        rf"""{_NAME_END}(?:["']?{_ASIDE}\W+[^\n,]+[\s,]+)*"""
        rf"""(?:{_QUOTE}|<|--)?{_TO_VALUE}(?:{_QUOTE})?[ \t]*[=:> ][ \t]*~[^\s=:]""",
        Setting.CONFIG,
        rf"""{_NAME_END}(?:{_QUOTE}|<|--)?(?:{_ASIDE}\W|{_TO_VALUE}[\\"'`\t=:> ])""",
    ),
    # define("NAME", "value"), setPassword("value"), getenv("NAME") or "value"
    _Joint(r"""(?:["'][ \t]*,|\(|["']?[)\]]? (?:or|\|\||\?\?|\?:))[ \t]*~["']""", Setting.BESIDE),
    # name = Wrapper("value")
    _Joint(
        r"""["']?[ \t]*[:=][ \t]*(?:new )?"""
        r"""[\w:.]*(?:from|String|Str|Secret|of|byte)\(~b?["']""",
        Setting.BESIDE,
    ),
    # name value, | name | value |
    _Joint(rf"""["']?(?:[ \t\x00]+|[ \t]*\|[ \t]*){_WITH_DIGIT}""", Setting.BESIDE),
    # The password for the database is value.
    _Joint(
        rf"(?i:(?: (?:for|of|on|to|in)(?: [^\s]+){{1,4}}?)?{_IS})[ \t]+(?:\*\*)?{_WITH_DIGIT}",
        Setting.BESIDE,
        rf"(?i: (?:for|of|on|to|in) |{_IS}[ \t])",
    ),
)


def named_value(name: bytes, data: bytes) -> list[Hit]:
    """Return the hits in `data`, all of which is the value of `name`."""
    meaning = classify(name)
    if meaning is None:
        return []
    start, end = len(data) - len(data.lstrip()), len(data.rstrip())
    return _judge(meaning, name, data, Value(start, end, Setting.LITERAL), Rank.NAME)


def _judge(meaning: Name, name: bytes, data: bytes, value: Value, rank: Rank) -> list[Hit]:
    start, end, setting = value
    if meaning.strength is Strength.COOKIES:
        if hits := cookies(data, start):
            return hits
        meaning = Name(Strength.WEAK, meaning.kind)
    if meaning.strength is Strength.HEADER or _SCHEME.match(data, start, end):
        return authorization(data, start)
    if is_credential(meaning, data[start : min(end, start + JUDGED_BYTES)], setting):
        return [Hit(start, end, meaning.kind, rank, name.lstrip(b"-"))]
    return []


def _find(joint: str, setting: Setting | None, data: bytes) -> Iterator[Hit]:
    before, _, after = joint.rpartition("~")
    # RE2 is much slower when it has to report groups, so only the short pattern has one.
    pair, to_value = (
        linear(rf"{SPACED}[\w.-]*{TELLING}{before}{after}"),
        linear(f"{before}(){after}"),
    )
    rank = Rank.ARGUMENT if setting is Setting.BESIDE else Rank.NAME
    position = 0
    while match := pair.search(data, position):
        start, end = match.span()
        name = _NAME.match(data, start)
        position = name.end() if name else end
        if not name or not (meaning := classify(name[0])):
            continue
        if not (joined := to_value.match(data, position, end)):
            continue
        position = joined.start(1)
        if _NOTHING_TO_READ.match(data, position):
            continue
        if meaning.strength is Strength.WEAK and not _LONG_WORD.match(data, position):
            continue
        read = partial(read_value, data, name.span(), position, setting)
        # Only a value that passes is read to its end, or a run of names would be read many times.
        value = read(JUDGED_BYTES * 2)
        spend(6 + (value.end - position) * 0.02)
        if hits := _judge(meaning, name[0], data, value, rank):
            if value.end - position > JUDGED_BYTES:
                hits = _judge(meaning, name[0], data, read(len(data)), rank) or hits
            yield from hits
            position = hits[-1].end


RULES = tuple(
    Rule(
        TELLING + (opening or "".join(joint.rsplit("~", 1))),
        partial(_find, joint, setting),
        Family.NAMES,
    )
    for joint, setting, opening in _JOINTS
)
