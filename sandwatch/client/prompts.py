"""Remembers which prompt the host last read, so that events say what the model was really given."""

from contextvars import ContextVar

from sandwatch.policy.bundle import Bundle


class PromptText(str):
    """A prompt's text. `label`, such as `triage@3`, is what events carry."""

    label: str


class Prompts:
    def __init__(self) -> None:
        self._in_context: ContextVar[str | None] = ContextVar("prompt", default=None)
        self._by_name: dict[str, str] = {}

    def read(self, bundle: Bundle | None, name: str) -> PromptText | None:
        prompt = bundle.prompts.get(name) if bundle else None
        if prompt is None:
            self._in_context.set("")
            self._by_name.pop(name, None)
            return None
        text = PromptText(prompt.text)
        text.label = self._by_name[name] = f"{name}@{prompt.version}"
        self._in_context.set(text.label)
        return text

    @property
    def label(self) -> str:
        """Of this thread's or task's last; failing that, of the only one that the host reads."""
        if (label := self._in_context.get()) is not None:
            return label
        labels = list(self._by_name.values())
        return labels[0] if len(labels) == 1 else ""
