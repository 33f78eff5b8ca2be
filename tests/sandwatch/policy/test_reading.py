import json

import msgspec
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from msgspec.structs import replace

from sandwatch.policy.bundle import Prompt, content_hash
from sandwatch.policy.reading import BundleError, read_bundle, write_bundle
from sandwatch.policy.schema import bundle_schema
from tests.support.bundles import EXAMPLE, HEAD, bundle, bundles

SECRET = "ghp_" + "a1B2c3D4e5F6" * 3
SCHEMA = Draft202012Validator(json.loads(bundle_schema()))


def problems(data):
    with pytest.raises(BundleError) as caught:
        read_bundle(data)
    return caught.value.problems


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_bundle_is_the_same_however_it_was_saved(encoding, line_end):
    text = EXAMPLE.read_text() + "      Grüße 😀\n"
    as_json = json.dumps(yaml.safe_load(text), indent="\t", sort_keys=True)
    for form in (text, as_json):
        saved = form.replace("\n", line_end).encode(encoding)
        assert content_hash(read_bundle(saved)) == content_hash(read_bundle(text))


def test_keywords_in_other_case_and_quoted_numbers_mean_the_same():
    typed = "Isolation: VM\ncalls_per_session: '5'\nsyscalls: {Blocked: [bpf]}"
    assert bundle(typed) == bundle("isolation: vm\ncalls_per_session: 5\nsyscalls: {deny: [bpf]}")


def test_yaml_does_not_turn_names_into_booleans_or_numbers():
    read = bundle("tools: {on: {roles: [no, 010]}}\nprompts: {p: {version: 1.10, text: yes}}")
    assert read.tools["on"].roles == {"no": ("*",), "010": ("*",)}
    assert read.prompts["p"] == Prompt(version="1.10", text="yes")
    assert read_bundle(write_bundle(read)) == read


@pytest.mark.parametrize(
    ("text", "line", "field", "advice"),
    [
        ("tool: {}", 3, "tool", "Did you mean tools?"),
        ("tools:\n  shell:\n    role: [a]", 5, "tools.shell.role", "Did you mean roles?"),
        ("tools:\n  shell:", 4, "tools.shell.roles", "Add roles"),
        ("tools:\n  a: {roles: [r]}\n  a: {roles: []}", 5, "tools.a", "on line 4"),
        ("tools: {a: {roles: admin}}", 3, "tools.a.roles", "['admin']"),
        ("tools: {a: {roles: {r: }}}", 3, "tools.a.roles.r", '["*"]'),
        ("tools: {a: {roles: [r], tags: [irreversable]}}", 3, "tools.a.tags[0]", "irreversible?"),
        ("tools: {a: {roles: [ad\u200bmin]}}", 3, "tools.a.roles[0]", "afresh"),
        ("tools: [shell]", 3, "tools", "name:"),
        ("? [a]\n: b", 3, "", "Use a name"),
        ("confirm_irreversible: no", 3, "confirm_irreversible", "true or false"),
        ("calls_per_session:", 3, "calls_per_session", "Give one"),
        ("calls_per_session: 010", 3, "calls_per_session", "leading zero"),
        ("resources: {memory_mib: 1G}", 3, "resources.memory_mib", "digits alone"),
        ("resources: {files: 0}", 3, "resources.files", "Give 1 to"),
        ("filesystem: {read: [/srv/../etc]}", 3, "filesystem.read[0]", "absolute path"),
        ("egress:\n  - a.org\n  - https://b.org", 5, "egress[1]", "example.org:8443"),
        ("egress: ['*']", 3, "egress[0]", "*.example.org"),
        ("egress:\n  - *.example.org", 4, "", "Quote"),
        ("egress: []\nEgress: [a.org]", 4, "Egress", "Merge it"),
        ("isolation:\xa0vm\negress: []", 4, "", "no-break space"),
        ("```", 3, "", "code fence"),
        ("tools:\n\ta: {}", 4, "", "spaces"),
        ("a: &a [x, x]\nb: &b [*a, *a]\nc: [*b, *b]", 3, "", "Write the value out"),
        ("tools: {<<: {roles: [r]}}", 3, "", "Write the value out"),
        ("tools: !!set {}", 3, "", "Write the value out"),
        ("---\nname: other", 4, "", "one bundle a file"),
        ("egress: [\x00]", 3, "", "Remove"),
        ('prompts: {p: {version: 1, text: "\\ud800"}}', 3, "prompts.p.text", "afresh"),
        pytest.param("egress: " + "[" * 5000, 3, "", "16 levels", id="deep"),
    ],
)
def test_a_mistake_comes_with_its_line_its_field_and_a_suggestion(text, line, field, advice):
    [problem] = problems(HEAD + text)
    assert (problem.line, problem.field) == (line, field)
    assert advice in problem.suggestion


@pytest.mark.parametrize(
    ("data", "line", "message"),
    [
        ("# nothing\n", 1, "empty"),
        ("- a", 1, "mapping"),
        (HEAD.encode() + b"# caf\xe9", 3, "not Unicode"),
        ('{"name": "a",\n"owner": "b",\n"name": "c"}', 3, "twice"),
        ('{"name": "a"\n"owner": "b"}', 2, "not valid JSON"),
        pytest.param('{"a":' * 5000, 1, "too deep", id="deep"),
        pytest.param("#" * 2**21, 1, "larger", id="large"),
    ],
)
def test_a_file_that_is_no_bundle_says_why(data, line, message):
    [problem] = problems(data)
    assert problem.line == line
    assert message in problem.message


def test_all_mistakes_are_given_at_once():
    found = problems("name: a b\nisolation: jail\negress: [a.org:0]")
    assert [problem.field for problem in found] == ["name", "owner", "isolation", "egress[0]"]


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("# was {whole}\n\negress: [] # {whole}", [3, 5]),
        ("{whole}: [unclosed", [3]),
        ("prompts:\n  p:\n    version: 1\n    text: |\n      Log in\n      with {whole}", [8]),
        ('prompts: {{p: {{version: 1, text: "{head}\\\n  {tail}"}}}}', [3]),
    ],
)
def test_a_secret_is_refused_and_never_echoed(text, lines):
    found = problems(HEAD + text.format(whole=SECRET, head=SECRET[:2], tail=SECRET[2:]))
    assert [problem.line for problem in found] == lines
    assert all("secret" in str(problem) and SECRET[4:12] not in str(problem) for problem in found)


def test_names_that_only_speak_of_secrets_are_welcome():
    tools = "tools:\n  reset_password:\n    roles: [admin]\n  api_key: {roles: [token]}\n"
    assert bundle(tools + "egress: [auth.example.org:8443]").tools.keys() == {
        "reset_password",
        "api_key",
    }


@settings(deadline=None, max_examples=50)
@given(bundles, st.text(" \n\t\r\x85\u2028\ufeff#:-'\"é"))
def test_what_is_written_reads_back_the_same_and_fits_the_schema(drawn, text):
    drawn = replace(drawn, prompts={"p": Prompt(version="1", text=text)})
    written, as_json = write_bundle(drawn), msgspec.json.encode(drawn)
    assert read_bundle(written) == read_bundle(as_json) == drawn
    SCHEMA.validate(yaml.safe_load(written))
    SCHEMA.validate(json.loads(as_json))


def test_the_published_schema_is_current_and_strict():
    published = EXAMPLE.parents[1] / "docs/bundle.schema.json"
    assert published.read_text() == bundle_schema(), f"sandwatch policy schema > {published}"
    example = yaml.safe_load(EXAMPLE.read_text())
    assert SCHEMA.is_valid(example)
    assert not SCHEMA.is_valid(example | {"tool": {}})
