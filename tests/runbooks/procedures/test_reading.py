import pytest
from typer.testing import CliRunner

from runbooks.alerts.signals import SIGNALS
from runbooks.procedures.command import app
from runbooks.procedures.reading import RunbookError, read_runbook
from runbooks.procedures.shelf import SHIPPED, read_shelf

GOOD = """title: Loop
signals: [deny_rate]
steps:
  - title: Look at $tool
    check: {tool: $tool, not.decision: allow}
  - title: Stop it
    action: {kind: disable_tool, target: $tool}
    text: |
      Costs $$5; see $HOME.
"""


@pytest.fixture
def file(tmp_path):
    def write(text, name="loop.yaml", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


def test_every_signal_has_a_valid_shipped_runbook():
    shelf = read_shelf(SHIPPED)
    assert shelf.problems == []
    assert {signal for each in shelf.runbooks.values() for signal in each.signals} == set(SIGNALS)


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("signals:", "signal:", "2: `signal` is not known here. Did you mean `signals`?"),
        ("[deny_rate]", "[denyrate]", "2: signals: `denyrate` is not known"),
        ("title: Loop\n", "", "1: `title` is missing"),
        ("title: Loop", "title: Loop\ntitle: Again", "2: `title` is given twice"),
        ("title: Loop", "title: [a]", "1: title: This is not text"),
        ("title: Loop", 'title: "\\0"', "1: title: This holds a NUL"),
        ("at $tool", "at $tools", "4: step 1, title: An alert has no $tools"),
        ("{tool: $tool,", "{tol: $tool,", "5: step 1, check: `tol` is not known"),
        ("{tool: $tool,", "{tool: [],", "5: step 1, check: `tool` has no value"),
        ("{tool: $tool,", "{seq: many,", "5: step 1, check: This is not a whole number"),
        ("decision: allow", "decision: maybe", "5: step 1, check: "),
        ("Stop it", "look at $tool!", "6: step 2: An earlier step has this title"),
        ("disable_tool", "disable", "7: step 2, action: `disable` is not known"),
        (", target: $tool", "", "7: step 2, action: `target` is missing"),
        ("disable_tool, target: $tool", "quarantine_runner", "7: step 2, action: It names no"),
        ("disable_tool,", "throttle_calls, limit: 0,", "7: step 2, action, limit: This is not a"),
        ("    text: |", "    check: alert\n    text: |", "6: step 2: It has both"),
        ("    text: |", "    hours_before: 2\n    text: |", "8: step 2: Only a check has"),
        ("    check", "\tcheck", "5: This is not valid YAML"),
        (GOOD, "# Nothing", "1: The runbook is empty. Begin with title and steps."),
        (GOOD, "title: A\nsteps: none", "2: steps: This is not a list"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_line(file, old, new, problem):
    path = file(GOOD.replace(old, new))
    with pytest.raises(RunbookError) as raised:
        read_runbook(path)
    assert str(raised.value).startswith(f"{path}:{problem}")


def test_the_version_follows_the_meaning_and_not_the_bytes(file):
    version = read_runbook(file(GOOD)).version
    saved_on_windows = file("# Ours\r\n" + GOOD.replace("\n", "\r\n"), encoding="utf-16")
    assert read_runbook(saved_on_windows).version == version
    assert read_runbook(file(GOOD.replace("Costs", "Saves"))).version != version


def test_the_command_reports_every_file_and_fails_if_one_is_wrong(file, tmp_path):
    good = file(GOOD)
    assert CliRunner().invoke(app, ["validate", str(good)]).exit_code == 0
    file("title: Half", "half.yml")
    file(GOOD, "loop.yml")
    file(GOOD, "my loop.yaml")
    file("Not a runbook", "README.md")
    result = CliRunner().invoke(app, ["validate"], env={"SANDWATCH_RUNBOOKS_DIR": str(tmp_path)})
    assert (result.exit_code, result.stdout.split(":")[0]) == (1, "loop is valid")
    assert result.stderr.replace(f"{tmp_path}/", "").splitlines() == [
        "half.yml:1: `steps` is missing. Add it.",
        "loop.yml: Another file is named loop too. Keep one.",
        "my loop.yaml: Name the file with at most 64 letters, digits, - and _.",
    ]
    missing = CliRunner().invoke(app, ["validate", str(tmp_path / "gone.yaml")])
    assert (missing.exit_code, "No such file" in missing.stderr) == (1, True)


def test_keywords_may_be_in_any_letter_case(file):
    typed = GOOD
    for word in ("title", "deny_rate", "check", "allow", "kind", "disable_tool"):
        typed = typed.replace(word, word.upper())
    assert read_runbook(file(typed)) == read_runbook(file(GOOD))
