"""Where the value after a name ends, and in what setting it stands."""

import re
from typing import NamedTuple

from sandwatch.redaction.rules.values import Setting


class Value(NamedTuple):
    start: int
    end: int
    setting: Setting


_QUOTED = re.compile(
    rb"""(?:[bBrRuUfFLN@$]|rb|br)?(?:
        \"\"\"\s*+((?:[^"]|"(?!""))++) | '''\s*+((?:[^']|'(?!''))++)
      | "((?:[^"\\\n]++|\\.|""(?=\w))*+) | '((?:[^'\\\n]++|\\.|''(?=\w))*+) | `([^`\n]*+)
    )""",
    re.VERBOSE,
)
_BETWEEN_STRINGS = re.compile(rb"[,);+]*\s.*|[,);+]++[a-z_.]*+[,+=(]*", re.DOTALL)
_TO_SEMICOLON = re.compile(rb"""[^\s;="']++(?: [^\s;="']++){1,5}(?=;)""")
_SETTER = re.compile(rb"(?:.*\.)?(?:set|with)_?[A-Za-z_]+")
_STORES = re.compile(rb"""(?i)\.(?:put|set(?:default|property|string)?|option|config)\(["']\Z""")
_BRACED = re.compile(rb"\{([^{}\n]++)\};")
# A quote inside a word belongs to it. An escaped line break or quote ends it.
_BARE = re.compile(rb"""(?:[^\x00-\x20"'`\\<]++|["'`](?=\w)|<(?![/a-z]+>)|\\[^nrt"'\\ux\s])*+""")
_NEXT_PAIR = re.compile(
    rb"[&;,|](?=[A-Za-z_][\w.%\[\]-]{0,40}(?: \w{1,12})?[=:])|&(?:&|quot;)|\]\]>"
)
_BLOCK = re.compile(rb"[|>][+-]?\r?\n([ \t]++)([^\n]*+(?:\n\1[^\n]*+)*+)")
_ELEMENT = re.compile(rb"(?:[^<\n\]]|\](?!\]>))*+")
_PHRASE = re.compile(rb"[a-z]+(?: [a-z]+){2,23}(?=\r?\n|\Z)")
_PHRASE_NAMES = (b"phrase", b"mnemonic", b"psk", b"_password")
_LINE_END = re.compile(rb"""[ \t]*(?:[\r\n\x00"']|\\[nr"]|\Z| \#)""")
_BRACKETS = {ord(")"): b"(", ord("]"): b"[", ord("}"): b"{", ord(">"): b"<"}
_MAX_TRAILERS = 6


def read_value(
    data: bytes, name: tuple[int, int], start: int, setting: Setting | None, limit: int
) -> Value:
    """Read at most `limit` bytes. Without a `setting`, the surroundings decide it."""
    stop = start + limit
    joint = data[name[1] : start]
    lead = data[max(name[0] - 2, 0) : name[0]]
    if quoted := _QUOTED.match(data, start, stop):
        # In `print("Password: ", x)` the quote ends the string that the name is in.
        closes = data[quoted.end() : quoted.end() + 1] in (b'"', b"'", b"`")
        left, right = quoted.span(quoted.lastindex or 0)
        is_cut = quoted.end() >= min(stop, len(data)) and b" " not in data[left:right]
        if not (closes or is_cut) or _BETWEEN_STRINGS.fullmatch(data, left, right):
            return Value(start, start, Setting.CODE)
        is_sure = setting is not Setting.BESIDE or _assigns(data, name, joint)
        return Value(left, right, Setting.LITERAL if is_sure else Setting.BESIDE)
    if block := _BLOCK.match(data, start, stop):
        return Value(block.start(2), block.start(2) + len(block[2].rstrip()), Setting.LITERAL)
    if joint == b"=" and (braced := _BRACED.match(data, start, stop)):
        return Value(*braced.span(1), Setting.LITERAL)
    if joint == b"=" and lead.endswith(b";") and (words := _TO_SEMICOLON.match(data, start, stop)):
        return Value(start, words.end(), Setting.LITERAL)
    if b">" in joint and setting in (Setting.LITERAL, Setting.CONFIG):
        text = data[start : _end(_ELEMENT, data, start, stop)]
        return Value(start, start + len(text.rstrip()), Setting.LITERAL)
    label = data[name[0] : name[1]]
    is_phrase = setting is None and label.lower().endswith(_PHRASE_NAMES)
    if is_phrase and (phrase := _PHRASE.match(data, start, stop)):
        return Value(start, phrase.end(), Setting.LITERAL)

    word_end = end = _end(_BARE, data, start, stop)
    is_variable = joint == b"=" and label.isupper()
    starts_line = lead[-1:] in (b"", b"\n", b"\x00") or lead in (b"  ", b"- ")
    is_whole_line = starts_line and (is_variable or joint != b"=")
    if not is_whole_line and (following := _NEXT_PAIR.search(data, start, end + 16)):
        end = min(end, following.start())
    if not (is_whole_line and is_variable and data[end - 1] not in b",;"):
        end = _trim(data, start, end, b",;.*" if setting is Setting.BESIDE else b",;")
    if setting is not None:
        return Value(start, end, setting)
    if joint == b":-":
        return Value(start, end, Setting.CONFIG)
    trailer = data[end : min(end + 1, word_end)]
    if joint == b"=":
        # Options are joined by commas, as arguments are, but with no space.
        is_option = lead.endswith(b",") and _NEXT_PAIR.match(data, end)
        if trailer in (b",", b")") and not (is_variable or is_option):
            return Value(start, end, Setting.CODE)
        is_literal = is_variable or lead[-1:] in (b"?", b";") or label.startswith(b"-")
        is_call = data[word_end - 1] in b"([" or data[start:end].endswith(b"()")
        return Value(start, end, Setting.LITERAL if is_literal and not is_call else Setting.CONFIG)
    is_statement = b"=" in joint and (lead[-1:] not in (b"", b"\n") or label.startswith(b"self."))
    # As in `debug("pw:api")` or `libsecret:amd64`.
    is_namespace = joint == b":"
    if trailer or is_statement or is_namespace or not _LINE_END.match(data, end):
        return Value(start, end, Setting.CODE)
    return Value(start, end, Setting.CONFIG)


def _assigns(data: bytes, name: tuple[int, int], joint: bytes) -> bool:
    """Whether the quoted value is surely the name's, and no mere neighbour in a list or a call."""
    label = data[name[0] : name[1]]
    if joint.endswith((b" is ", b" to ")):
        return True
    if joint == b"(":
        return bool(_SETTER.fullmatch(label))
    if b"," in joint and _STORES.search(data[max(name[0] - 16, 0) : name[0]]):
        return True
    # A variable and its default, or a constant and its definition.
    opens_call = data[max(name[0] - 3, 0) : name[0] - 1].rstrip().endswith(b"(")
    is_default = joint.rstrip().endswith((b"||", b"??", b"?:", b" or"))
    return label.rpartition(b".")[2].isupper() and (is_default or (opens_call and b"," in joint))


def _end(pattern: re.Pattern[bytes], data: bytes, start: int, stop: int) -> int:
    match = pattern.match(data, start, stop)
    return match.end() if match else start


def _trim(data: bytes, start: int, end: int, punctuation: bytes) -> int:
    """Leave off punctuation, and brackets that the value did not open."""
    for _ in range(_MAX_TRAILERS):
        if end == start:
            break
        last = data[end - 1]
        is_stray = last in _BRACKETS and data.find(_BRACKETS[last], start, end) < 0
        if last not in punctuation and not is_stray:
            break
        end -= 1
    return end
