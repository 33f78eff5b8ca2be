"""What a sender is told."""

from msgspec import Struct

MAX_LISTED = 1000


class Rejection(Struct):
    """A record that was not kept. `index` counts the records of the request from 0."""

    index: int
    error: str


class Receipt(Struct, omit_defaults=True):
    """Accepted and duplicate events are durable. `skipped` and `unlisted` are absent when 0."""

    accepted: int
    duplicates: int
    rejected: list[Rejection]
    # Records that carry nothing for us.
    skipped: int = 0
    # Rejections past the end of the list.
    unlisted: int = 0

    @property
    def rejected_count(self) -> int:
        return len(self.rejected) + self.unlisted

    def reject(self, index: int, error: str) -> None:
        if len(self.rejected) < MAX_LISTED:
            self.rejected.append(Rejection(index, error))
        else:
            self.unlisted += 1
