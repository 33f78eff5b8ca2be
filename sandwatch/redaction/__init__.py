"""Takes credentials and other sensitive values out of text, JSON and events."""

from sandwatch.redaction.errors import PluginError
from sandwatch.redaction.kinds import kind_label, rotation_advice
from sandwatch.redaction.redactor import Redactor

__all__ = ["PluginError", "Redactor", "kind_label", "rotation_advice"]
