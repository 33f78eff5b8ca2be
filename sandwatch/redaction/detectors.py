"""Our rules as detect-secrets plugins, one for each class of leak."""

import re
from collections.abc import Generator, Sequence

from detect_secrets.plugins.base import RegexBasedDetector

from sandwatch.redaction.rule import Rule
from sandwatch.redaction.rules import (
    commands,
    files,
    keys,
    nearby,
    pairs,
    personal,
    settings,
    tables,
    vendors,
    web,
)


class RuleDetector(RegexBasedDetector):
    """A plugin that says where each secret is, which `analyze_string` cannot."""

    rules: Sequence[Rule]

    @property
    def denylist(self) -> list[re.Pattern[str]]:
        return [re.compile(rule.trigger) for rule in self.rules]

    def analyze_string(self, string: str) -> Generator[str, None, None]:
        data = string.encode(errors="replace")
        for rule in self.rules:
            for hit in rule.find(data):
                yield data[hit.start : hit.end].decode(errors="replace")


class VendorTokenDetector(RuleDetector):
    secret_type = "Vendor token"
    rules = vendors.RULES


class KeyMaterialDetector(RuleDetector):
    secret_type = "Key material"
    rules = keys.RULES


class WebCredentialDetector(RuleDetector):
    secret_type = "Credential in a URL or header"
    rules = web.RULES


class CommandLineDetector(RuleDetector):
    secret_type = "Credential on a command line"
    rules = commands.RULES


class CredentialFileDetector(RuleDetector):
    secret_type = "Credential in a file format"
    rules = (*files.RULES, *settings.RULES, *tables.RULES)


class NamedValueDetector(RuleDetector):
    secret_type = "Value of a secret name"
    rules = (*pairs.RULES, *nearby.RULES)


class CardNumberDetector(RuleDetector):
    secret_type = "Card number"
    rules = personal.CARD_RULES


class PersonalDataDetector(RuleDetector):
    secret_type = "Personal data"
    rules = personal.PERSONAL_RULES
