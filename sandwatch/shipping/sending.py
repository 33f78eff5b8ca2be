"""Sends a log's lines, and notes how far the console has taken them."""

import gzip
import hashlib
import logging
from collections import Counter
from pathlib import Path
from urllib.parse import quote, urlencode

import msgspec

from sandwatch.client import files
from sandwatch.client.connection import CallFailed, Connection, decoded
from sandwatch.shipping.following import Follower, Line, Position

AUTO = "auto"

logger = logging.getLogger("sandwatch.ship")


class _Rejection(msgspec.Struct):
    error: str


class _Receipt(msgspec.Struct):
    accepted: int
    duplicates: int
    rejected: list[_Rejection]
    skipped: int = 0
    unlisted: int = 0
    source: str = ""


class Shipment:
    """The position is saved after the console's answer, and lines sent twice count once."""

    def __init__(
        self, log: Path, state: Path, connection: Connection, source: str, query: dict[str, str]
    ) -> None:
        self._log, self._state, self._connection = log, state, connection
        self._source, self._query = source, urlencode({k: v for k, v in query.items() if v})
        self._follower = Follower(log, _saved_position(state))
        self.counts = Counter(accepted=0, duplicate=0, skipped=0, rejected=0)

    def send_next(self, to_the_end: bool = False) -> bool:
        """Whether there was anything to send. Raises CallFailed, and may then be called again."""
        lines = self._follower.read(to_the_end)
        if self._follower.lost_track:
            logger.warning("%s was replaced or emptied; reading it from its start", self._log)
            self._follower.lost_track = False
        if lines:
            position = self._follower.position_after()
            self._send([line for line in lines if line.text.strip()])
            self._follower.position = position
            files.replace(self._state, msgspec.json.encode(position))
        return bool(lines)

    def close(self) -> None:
        self._follower.close()
        self._connection.close()

    def _send(self, lines: list[Line]) -> None:
        if not lines:
            return
        # The offset keeps identical lines apart, wherever the batches happen to end.
        records = [
            {"log": line.text.decode(errors="replace").rstrip("\r\n"), "offset": line.offset}
            for line in lines
        ]
        body = gzip.compress(msgspec.json.Encoder().encode_lines(records), compresslevel=1)
        path = f"/api/v1/sources/{quote(self._source, safe='')}?{self._query}"
        try:
            reply = self._connection.post(path, body, {"Content-Encoding": "gzip"})
        except CallFailed as error:
            if error.status != 413:
                raise
            if len(lines) == 1:
                self.counts["rejected"] += 1
                logger.warning("The line at byte %d is too large: %s", lines[0].offset, error)
            else:
                self._send(lines[: len(lines) // 2])
                self._send(lines[len(lines) // 2 :])
            return
        self._note(decoded(reply, _Receipt))

    def _note(self, receipt: _Receipt) -> None:
        if self._source == AUTO and receipt.source:
            self._source = receipt.source
            logger.info("Reading %s as %a", self._log, receipt.source)
        for cause, count in Counter(bad.error for bad in receipt.rejected).most_common(5):
            logger.warning("%d rejected: %a", count, cause[:300])
        self.counts.update(
            accepted=receipt.accepted,
            duplicate=receipt.duplicates,
            skipped=receipt.skipped,
            rejected=len(receipt.rejected) + receipt.unlisted,
        )


def state_name(log: Path, url: str) -> str:
    return hashlib.sha256(f"{log.absolute()}\n{url}".encode(errors="replace")).hexdigest()[:32]


def _saved_position(state: Path) -> Position:
    try:
        return msgspec.json.decode(state.read_bytes(), type=Position)
    except FileNotFoundError:
        return Position()
    except msgspec.DecodeError:
        logger.warning("%s is damaged; reading the log from its start", state)
        return Position()
