import pytest
from hypothesis import given, settings
from msgspec.structs import replace

from sandwatch.policy.changes import compare
from sandwatch.policy.reverting import take_back, with_prompt
from tests.support.bundles import bundle, bundles, single_edits


@settings(deadline=None)
@given(bundles, bundles, bundles)
def test_taking_back_never_widens(before, after, other):
    for current in (other, after, *single_edits(after, other)):
        diff = compare(current, take_back(before, after, current))
        assert not diff.widening, diff.summary


@settings(deadline=None)
@given(bundles, bundles)
def test_taking_back_the_latest_step_leaves_nothing_that_it_opened(before, after):
    left = compare(before, take_back(before, after, after)).changes
    # These count as widening in either direction, so they are never taken back.
    in_doubt = ("prompt", "name", "owner", "isolation")
    assert [c.text for c in left if c.widening and not c.brief.startswith(in_doubt)] == []


@pytest.mark.parametrize(
    ("template", "before", "after", "current", "expected"),
    [
        ("egress: [%s]", "a.org", "a.org, b.org", "a.org, b.org, c.org", "a.org, c.org"),
        ("egress: [%s]", "x.a.org", "'*.a.org'", "'*.a.org', c.org", "x.a.org, c.org"),
        ("egress: [%s]", "", "'*.a.org'", "y.a.org", ""),
        ("egress: [%s]", "a.org", "b.org", "b.org", ""),
        ("tools: {t: {roles: [%s]}}", "a", "a, b", "b, c", "c"),
        ("tools: {t: {roles: [%s]}}", "a", "'*'", "'*'", "a"),
        ("tools: {%s}", "", "t: {roles: [a]}", "t: {roles: [a]}, u: {roles: []}", "u: {roles: []}"),
        ("resources: {memory_mib: %s}", 256, 512, 384, 256),
        ("resources: {memory_mib: %s}", 256, 512, 1024, 1024),
        ("resources: {memory_mib: %s}", 256, 512, 128, 128),
        ("filesystem: {%s: [/a]}", "read", "write", "write", "read"),
        ("isolation: %s", "vm", "none", "none", "vm"),
        ("tools: {t: {roles: [a], isolation: %s}}", "null", "none", "none", "null"),
    ],
)
def test_later_deploys_are_left_in_place(template, before, after, current, expected):
    history = [bundle(template % value) for value in (before, after, current)]
    assert take_back(*history) == bundle(template % expected)


def test_one_prompt_goes_back_and_nothing_else():
    old = bundle("prompts: {p: {version: 1, text: a}, q: {version: 1, text: a}}")
    now = bundle("prompts: {p: {version: 2, text: b}, q: {version: 2, text: b}}\negress: [a.org]")
    mixed = {"p": old.prompts["p"], "q": now.prompts["q"]}
    assert with_prompt(now, "p", old) == replace(now, prompts=mixed)
    assert with_prompt(now, "p", bundle()).prompts.keys() == {"q"}
