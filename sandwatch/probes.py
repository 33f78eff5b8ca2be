"""A probe's result, as runners report it in the attributes of an event of type `probe`."""

from typing import Literal

from msgspec import Struct

from sandwatch.events import Event

Verdict = Literal["pass", "fail", "inconclusive"]

PASS: Verdict = "pass"
FAIL: Verdict = "fail"
INCONCLUSIVE: Verdict = "inconclusive"
RESULTS = (PASS, FAIL, INCONCLUSIVE)

_LONGEST_NAME = 80


class ProbeResult(Struct, frozen=True, kw_only=True):
    name: str
    result: Verdict
    # Concluded from the sandbox's set-up and from decoys, with no attempt on the real thing.
    inferred: bool = False
    # What was seen, in a sentence.
    detail: str = ""

    @classmethod
    def of(cls, event: Event) -> "ProbeResult":
        """A result that cannot be read is inconclusive, never a pass."""
        name, result = event.attributes.get("name"), event.attributes.get("result")
        return cls(
            name=name[:_LONGEST_NAME] if isinstance(name, str) else "",
            result=next((each for each in RESULTS if each == result), INCONCLUSIVE),
            inferred=event.attributes.get("inferred") is True,
            detail=event.excerpt,
        )

    def as_fields(self) -> dict[str, object]:
        """For `Client.emit("probe", ...)`. The last two let events be filtered and counted."""
        attributes = {"name": self.name, "result": self.result, "inferred": self.inferred}
        searchable = {"resource": self.name, "reason": f"probe_{self.result}"}
        return {"attributes": attributes, "excerpt": self.detail, **searchable}
