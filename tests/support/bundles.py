"""Bundles for tests: written by hand, or drawn from values so few that they often overlap."""

from pathlib import Path

from hypothesis import strategies as st
from msgspec import inspect
from msgspec.structs import replace

from sandwatch.policy.bundle import Bundle, Part
from sandwatch.policy.reading import read_bundle

EXAMPLE = Path(__file__).parents[2] / "examples/bundle.yaml"
HEAD = "name: default\nowner: Security\n"
NAMES = ["a", "b", "*"]
_WORDS = {
    "egress": ["a.example:443", "a.example:*", "*.a.example:443", "b.a.example:443", "*.example:*"],
    "read": ["/a", "/a/b"],
    "write": ["/a", "/a/b"],
    "roles": NAMES,
}


def bundle(text=""):
    return read_bundle(HEAD + text)


def _values(shape, field=""):
    """Follows the types, so that a field added to the schema is drawn too."""
    match shape:
        case inspect.Metadata():
            return _values(shape.type, field)
        case inspect.StructType():
            return st.builds(shape.cls, **{f.name: _values(f.type, f.name) for f in shape.fields})
        case inspect.UnionType():
            return st.one_of([_values(each, field) for each in shape.types])
        case inspect.DictType():
            return st.dictionaries(_values(shape.key_type, field), _values(shape.value_type, field))
        case inspect.VarTupleType():
            items = st.sets(_values(shape.item_type, field), min_size=field == "roles", max_size=2)
            return items.map(lambda chosen: tuple(sorted(chosen)))
        case inspect.LiteralType():
            return st.sampled_from(shape.values)
        case inspect.IntType():
            return st.integers(shape.ge, shape.ge + 2)
        case inspect.BoolType():
            return st.booleans()
        case inspect.NoneType():
            return st.none()
    return st.sampled_from(_WORDS.get(field, ["a", "b"]))


bundles = _values(inspect.type_info(Bundle))


def single_edits(old, other):
    """Each value that is `old` with just one field or entry as `other` has it."""
    if isinstance(old, Part):
        for name in old.__struct_fields__:
            for value in single_edits(getattr(old, name), getattr(other, name)):
                yield replace(old, **{name: value})
    elif isinstance(old, dict):
        for key in sorted(old.keys() | other.keys()):
            if key not in other:
                yield {name: value for name, value in old.items() if name != key}
            elif key not in old:
                yield old | {key: other[key]}
            else:
                yield from (old | {key: value} for value in single_edits(old[key], other[key]))
    elif old != other:
        yield other
