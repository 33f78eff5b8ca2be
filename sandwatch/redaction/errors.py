"""What can go wrong in redaction."""


class PluginError(Exception):
    """An operator's plugin cannot be used."""


class RedactionError(Exception):
    """A text could not be scanned to the end. The message never quotes it."""


class OverBudgetError(RedactionError):
    """A field has used up the work that its length allows."""
