"""Gathers rules from detect-secrets plugins: ours, those it ships with, and the operator's."""

import importlib
import inspect
import re
import runpy
from collections.abc import Iterator, Sequence
from typing import Any

import re2
from detect_secrets.plugins.base import BasePlugin, RegexBasedDetector

from sandwatch.redaction import detectors
from sandwatch.redaction.budget import spend
from sandwatch.redaction.errors import PluginError, RedactionError
from sandwatch.redaction.kinds import LABELS
from sandwatch.redaction.patterns import linear
from sandwatch.redaction.rule import Hit, Rank, Rule
from sandwatch.redaction.rules.values import looks_random
from sandwatch.redaction.scanner import Scanner
from sandwatch.redaction.translate import cue, to_re2

# Left out: the entropy and keyword plugins, which flag most harmless text; the one for public
# addresses; those for npm, URLs, JWTs and private keys, whose matches are not the secret; and two
# for IBM, which go by names that our own rules read.
_STOCK = {
    "artifactory:ArtifactoryDetector": "artifactory_token",
    "aws:AWSKeyDetector": "aws_secret_access_key",
    "azure_storage_key:AzureStorageKeyDetector": "azure_key",
    "cloudant:CloudantDetector": "ibm_cloud_key",
    "discord:DiscordBotTokenDetector": "discord_token",
    "github_token:GitHubTokenDetector": "github_token",
    "gitlab_token:GitLabTokenDetector": "gitlab_token",
    "mailchimp:MailchimpDetector": "mailchimp_key",
    "openai:OpenAIDetector": "openai_key",
    "pypi_token:PypiTokenDetector": "pypi_token",
    "sendgrid:SendGridDetector": "sendgrid_key",
    "slack:SlackDetector": "slack_token",
    "softlayer:SoftlayerDetector": "ibm_cloud_key",
    "square_oauth:SquareOAuthDetector": "square_token",
    "stripe:StripeDetector": "stripe_key",
    "telegram_token:TelegramBotTokenDetector": "telegram_token",
    "twilio:TwilioKeyDetector": "twilio_key",
}
# How far a lookaround may look.
_MARGIN = 64
_REST_OF_TOKEN = re.compile(rb"(?:[\w-]*[A-Za-z0-9])?")
_LABEL = re.compile(rb"""[\s=:"]*(?:AccountKey=|https://hooks\.slack\.com/services/\w+/\w+/)?""")


def build_scanner(*, personal_data: bool, card_numbers: bool, plugins: Sequence[str]) -> Scanner:
    ours: list[type[detectors.RuleDetector]] = [
        detectors.VendorTokenDetector,
        detectors.KeyMaterialDetector,
        detectors.WebCredentialDetector,
        detectors.CommandLineDetector,
        detectors.CredentialFileDetector,
        detectors.NamedValueDetector,
        *([detectors.CardNumberDetector] if card_numbers else []),
        *([detectors.PersonalDataDetector] if personal_data else []),
    ]
    rules = [rule for detector in ours for rule in detector.rules]
    for name, kind in _STOCK.items():
        (plugin,) = _load(f"detect_secrets.plugins.{name}")
        rules += [_stock_rule(pattern, kind) for pattern in plugin.denylist]
    kinds = set(LABELS)
    for name in plugins:
        try:
            for plugin in _load(name):
                kinds.add(kind := _kind_of(plugin.secret_type))
                rules += _operator_rules(plugin, kind)
        except Exception as error:
            cause = str(error) if isinstance(error, ValueError) else repr(error)
            raise PluginError(f"redaction plugin {name}: {cause}") from error
    try:
        return Scanner(rules, kinds)
    except re2.error as error:
        raise PluginError(f"the patterns of {', '.join(plugins)} are too large") from error


def _load(name: str) -> list[Any]:
    if name.endswith(".py"):
        classes = [
            value
            for value in runpy.run_path(name, run_name="sandwatch_plugin").values()
            if _is_plugin(value) and value.__module__ == "sandwatch_plugin"
        ]
        # An abstract class is either a base for the others, or a mistake to be reported below.
        classes = [cls for cls in classes if not inspect.isabstract(cls)] or classes
    elif ":" in name:
        module, _, attribute = name.partition(":")
        classes = [getattr(importlib.import_module(module), attribute)]
    else:
        raise ValueError("expected module:Class or the path of a .py file")
    if not classes or not all(map(_is_plugin, classes)):
        raise ValueError("found no subclass of detect-secrets' BasePlugin")
    return [cls() for cls in classes]


def _is_plugin(value: object) -> bool:
    return isinstance(value, type) and issubclass(value, BasePlugin)


def _kind_of(secret_type: str) -> str:
    kind = "_".join(re.findall("[a-z0-9]+", secret_type.lower()))
    return (kind if kind[:1].isalpha() else f"custom_{kind}")[:48].rstrip("_")


def _stock_rule(pattern: re.Pattern[str], kind: str) -> Rule:
    relaxed = to_re2(pattern)

    def find(data: bytes) -> Iterator[Hit]:
        for start, end in _confirmed(pattern, relaxed, data):
            start = label.end() if (label := _LABEL.match(data, start, end)) else start
            secret = data[start:end].rstrip(b' \t\r\n"')
            # These patterns also match in the middle of identifiers and of base64.
            if not data[start - 1 : start].isalnum() and looks_random(secret):
                yield Hit(start, start + len(secret), kind, Rank.STOCK)

    return Rule(cue(pattern.pattern, pattern.flags), find)


def _operator_rules(plugin: BasePlugin, kind: str) -> list[Rule]:
    def analyze(data: bytes) -> Iterator[Hit]:
        try:
            secrets = set(plugin.analyze_string(data.decode(errors="surrogateescape")))
        except Exception:
            raise RedactionError(f"the plugin for {kind} failed") from None
        for secret in filter(None, secrets):
            for match in re.finditer(re.escape(secret.encode(errors="surrogateescape")), data):
                yield Hit(*match.span(), kind, Rank.SHAPE)

    def rule(pattern: re.Pattern[str]) -> Rule:
        relaxed = to_re2(pattern)
        linear(relaxed)

        def find(data: bytes) -> Iterator[Hit]:
            for start, end in _confirmed(pattern, relaxed, data):
                yield Hit(start, end, kind, Rank.SHAPE)

        has_own_logic = type(plugin).analyze_string is not RegexBasedDetector.analyze_string
        return Rule(cue(pattern.pattern, pattern.flags), analyze if has_own_logic else find)

    if isinstance(plugin, RegexBasedDetector):
        return [rule(re.compile(pattern)) for pattern in plugin.denylist]
    return [Rule("^", analyze)]


def _confirmed(pattern: re.Pattern[str], relaxed: str, data: bytes) -> Iterator[tuple[int, int]]:
    """Yield whole secrets, running the backtracking `pattern` only around what RE2 found."""
    done = 0
    for candidate in linear(relaxed).finditer(data):
        if candidate.end() <= done:
            continue
        offset = max(candidate.start() - _MARGIN, 0)
        window = data[offset : candidate.end() + _MARGIN].decode(errors="surrogateescape")

        spend(10 + len(window) * 0.1)

        def at(index: int, window: str = window, offset: int = offset) -> int:
            return offset + len(window[:index].encode(errors="surrogateescape"))

        for match in pattern.finditer(window):
            # A long group is the secret, and the rest its context. A short one is just a prefix.
            spans = [span for span in match.regs[1:] if span[1] - span[0] >= 8]
            spans.sort(key=lambda span: span[1] - span[0])
            start, end = map(at, spans[-1] if spans else match.span())
            if done <= start < candidate.end() and start < end:
                rest = data[end - 1 : end].strip(b' \t\r\n"') and _REST_OF_TOKEN.match(data, end)
                done = rest.end() if rest else end
                yield start, done
