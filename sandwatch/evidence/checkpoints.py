"""Reading checkpoints, as the log keeps them and as people keep them."""

from pathlib import Path

import msgspec

from sandwatch.evidence.chain import CHECKPOINT_TYPE, CheckpointBody
from sandwatch.evidence.errors import Unverified
from sandwatch.signatures import Signed, verify

_MAX_BYTES = 1_000_000


def open_checkpoint(text: str | bytes, root_hash: str, name: str) -> CheckpointBody:
    """`text` is the signed checkpoint, or a notification that carries it as `data`."""
    try:
        document = msgspec.json.decode(text, type=dict[str, msgspec.Raw])
        while "data" in document:
            document = msgspec.json.decode(document["data"], type=dict[str, msgspec.Raw])
        signed = msgspec.json.decode(msgspec.json.encode(document), type=Signed)
    except (msgspec.DecodeError, ValueError, RecursionError):
        raise Unverified(f"{name} is not a signed checkpoint.") from None
    try:
        payload = verify(
            signed, root_hash=root_hash, purpose="checkpoint", payload_type=CHECKPOINT_TYPE
        )
    except (ValueError, msgspec.DecodeError) as error:
        raise Unverified(f"{name} is bad: {error}.") from None
    return msgspec.json.decode(payload, type=CheckpointBody)


def read_checkpoint(path: Path, root_hash: str) -> CheckpointBody:
    return open_checkpoint(read_kept(path), root_hash, f"The checkpoint file {path}")


def read_kept(path: Path) -> bytes:
    """A small file that someone kept, perhaps with a Windows editor or shell."""
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_BYTES)
    except OSError as error:
        raise Unverified(f"Cannot read {path}: {error.strerror}.") from None
    is_wide = data.startswith((b"\xff\xfe", b"\xfe\xff"))
    return data.decode("utf-16" if is_wide else "utf-8-sig", errors="replace").encode()
