import re

import pytest
import re2

from sandwatch.events import REDACTION_FAILED
from sandwatch.redaction import PluginError, Redactor
from sandwatch.redaction.detectors import CommandLineDetector
from sandwatch.redaction.patterns import byte_options
from sandwatch.redaction.translate import cue, to_re2


@pytest.fixture
def plugin(tmp_path):
    def write(body, base="RegexBasedDetector"):
        path = tmp_path / "badge.py"
        path.write_text(
            f"import re\nfrom detect_secrets.plugins.base import {base}\n"
            f"class Badge({base}):\n    secret_type = 'Acme Badge'\n    {body}\n"
        )
        return [str(path)]

    return write


def test_a_plugin_file_adds_a_kind_and_its_lookarounds_hold(plugin):
    redactor = Redactor(None, plugins=plugin(r"denylist = [re.compile(r'(?<!not-)badge-\d{6}')]"))
    text, _ = redactor.redact_text("é badge-12345678, not-badge-123456")
    assert text == "é [redacted:acme_badge], not-badge-123456"


def test_a_plugin_can_be_named_by_module_and_class():
    redactor = Redactor(None, plugins=["detect_secrets.plugins.ip_public:IPPublicDetector"])
    assert redactor.redact_text("10.0.0.1 8.8.4.4")[0] == "10.0.0.1 [redacted:public_ip_ipv4]"


def test_a_plugin_with_its_own_logic_is_asked(plugin):
    body = "def analyze_string(self, string): return [w for w in string.split() if w == w[::-1]]"
    redactor = Redactor(None, plugins=plugin(body, "BasePlugin"))
    assert redactor.redact_text("one level")[0] == "one [redacted:acme_badge]"


def test_a_plugin_that_raises_fails_closed(plugin):
    body = "def analyze_string(self, string): raise ValueError(string)"
    text, (found,) = Redactor(None, plugins=plugin(body, "BasePlugin")).redact_text("anything")
    assert (text, found.kind) == ("[redacted:redaction_failed]", REDACTION_FAILED)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("missing.py", "No such file"),
        ("no_such_module:Badge", "No module named"),
        ("json:Badge", "has no attribute"),
        ("json:JSONDecoder", "no subclass"),
        ("json", "expected module:Class"),
    ],
)
def test_a_bad_name_is_refused_with_its_cause(name, cause):
    with pytest.raises(PluginError, match=f"{name}.*{cause}"):
        Redactor(None, plugins=[name])


@pytest.mark.parametrize(
    ("body", "cause"),
    [("pass", "denylist"), ("denylist = [re.compile('(')]", "unterminated"), ("(", "SyntaxError")],
)
def test_a_bad_file_is_refused_with_its_cause(plugin, body, cause):
    with pytest.raises(PluginError, match=cause):
        Redactor(None, plugins=plugin(body))


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        (r"(?i)badge[-_]\w{4,}", "BADGE_abcd"),
        (r"(?x) a \s+ (?P<q>['\"]) [^'\"]+ (?P=q)  # quoted", "a  'bc'"),
        (r"^(?:ab|cd\d+e)+f{2000}$", "cd12eab" + "f" * 2000),
        (r"clé=(?i:x\d*y)(?=;)", "clé=X1Y;"),
        (r"(a*b|c)d|e", "cd"),
        (r"k=[^é]\S.[à-ü]", "k=ab-é"),
    ],
)
def test_a_translated_pattern_and_its_cue_match_what_the_original_does(pattern, text):
    assert re.search(pattern, text)
    for translated in (to_re2(re.compile(pattern)), cue(pattern)):
        assert re2.search(translated.encode(), text.encode(), byte_options())


def test_our_rules_work_as_detect_secrets_plugins(password):
    found = CommandLineDetector().analyze_line("deploy.sh", f"mysql -p{password}")
    assert [secret.secret_value for secret in found] == [password]
    assert any(pattern.search("mysql -p") for pattern in CommandLineDetector().denylist)
