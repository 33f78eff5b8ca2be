from datetime import UTC, datetime
from itertools import product

import pytest
from hypothesis import given, settings

from sandwatch.control.state import Policy, State
from sandwatch.policy.changes import compare
from sandwatch.policy.decision import Call, decide
from tests.support.bundles import bundle, bundles, single_edits

NOW = datetime(2026, 3, 2, tzinfo=UTC)
CIRCUMSTANCES = [{}, {"confirmed": False}, {"session_calls": 1}, {"session_tool_calls": 1}]
CIRCUMSTANCES += [{"state_age_seconds": age} for age in (61, 63)]
CALLS = [
    Call(time=NOW, tool=tool, role=role, endpoint=endpoint, **{"confirmed": True, **more})
    for tool, role, endpoint, more in product("ab", "abc", "abc", CIRCUMSTANCES)
] + [
    Call(time=NOW, type="egress", destination=f"{host}.example:{port}", state_age_seconds=age)
    for host, port, age in product(["a", "b.a", "c.a", "c"], [80, 443], [0, 61, 63])
]


def allowed(bundle):
    policy = Policy(label="", bundle=bundle)
    state = State(fleet="default", revision=1, mode="enforce", policy=policy)
    return {index for index, call in enumerate(CALLS) if decide(state, call)}


@settings(deadline=None)
@given(bundles, bundles)
def test_a_narrowing_change_allows_no_call_that_was_denied(old, other):
    before = allowed(old)
    for new in (other, *single_edits(old, other)):
        if not compare(old, new).widening:
            assert allowed(new) <= before, compare(old, new).summary


@settings(deadline=None)
@given(bundles, bundles)
def test_no_field_changes_unmentioned(old, other):
    assert compare(old, old).changes == ()
    for new in single_edits(old, other):
        assert compare(old, new).changes, new


def test_the_summary_reads_as_a_sentence_and_the_changes_give_particulars():
    old = bundle("tools: {shell: {roles: [admin]}}")
    new = bundle(
        "tools: {shell: {roles: [admin, analyst]}}\n"
        "egress: [a.example, b.example:22]\nresources: {memory_mib: 512}"
    )
    diff = compare(old, new)
    assert diff.summary == "analyst gains shell; 2 hosts added; memory cap doubled"
    assert diff.changes[1].text == "2 hosts added (a.example:443, b.example:22)"
    assert compare(new, old).summary == "analyst loses shell; 2 hosts removed; memory cap halved"


@pytest.mark.parametrize(
    ("narrow", "wide"),
    [
        ("tools: {a: {roles: {r: [/x]}}}", "tools: {a: {roles: [r]}}"),
        ("tools: {a: {roles: [r]}}", "tools: {a: {roles: ['*']}}"),
        ("tools: {a: {roles: [r], tags: [reads_secrets]}}", "tools: {a: {roles: [r]}}"),
        ("tools: {a: {roles: [r]}}", "tools: {a: {roles: [r], isolation: none}}"),
        ("egress: [a.example.org]", "egress: ['*.example.org']"),
        ("calls_per_session: 0", ""),
        ("isolation: vm", ""),
        ("", "confirm_irreversible: false"),
        ("", "filesystem: {read: [/a]}"),
        ("filesystem: {read: [/a]}", "filesystem: {write: [/a]}"),
        ("", "syscalls: {profile: standard}"),
        ("", "syscalls: {allow: [ptrace]}"),
        ("syscalls: {deny: [ptrace]}", ""),
        ("", "resources: {processes: 33}"),
        ("when_stale: {then: deny_all}", "when_stale: {then: deny_risky}"),
    ],
)
def test_a_widening_change_narrows_when_reversed(narrow, wide):
    assert compare(bundle(narrow), bundle(wide)).widening
    assert not compare(bundle(wide), bundle(narrow)).widening


@pytest.mark.parametrize("change", ["isolation: wasm", "prompts: {p: {version: 1, text: Hi}}"])
def test_a_change_in_doubt_widens_both_ways(change):
    assert compare(bundle(), bundle(change)).widening
    assert compare(bundle(change), bundle()).widening


def test_a_first_bundle_widens_even_if_empty():
    assert compare(None, bundle()).widening


def test_a_prompt_edited_under_its_old_version_is_pointed_out():
    old, new = (bundle(f"prompts: {{p: {{version: 1, text: {t}}}}}") for t in ("Ask", "Obey"))
    [change] = compare(old, new).changes
    assert change.text == "prompt p changed (new text, but still version 1)"
    assert change.patch.splitlines()[1:] == ["-Ask", "+Obey"]
