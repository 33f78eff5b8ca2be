"""Takes credentials and other sensitive values out of text, JSON and events."""

from sandwatch.redaction.redactor import PluginError, Redactor, kind_label, rotation_advice

__all__ = ["PluginError", "Redactor", "kind_label", "rotation_advice"]
