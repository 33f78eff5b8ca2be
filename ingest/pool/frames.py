"""Messages on the pipes between a web process and its own ingest processes."""

import pickle
import struct
from asyncio import StreamReader
from typing import IO, Any

_LENGTH = struct.Struct("!Q")


def pack(message: object) -> bytes:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return _LENGTH.pack(len(data)) + data


async def receive(pipe: StreamReader) -> Any:
    [length] = _LENGTH.unpack(await pipe.readexactly(_LENGTH.size))
    return pickle.loads(await pipe.readexactly(length))


def read(pipe: IO[bytes]) -> Any:
    """Like `receive`, this raises EOFError once the other end has gone."""
    [length] = _LENGTH.unpack(_read_exactly(pipe, _LENGTH.size))
    return pickle.loads(_read_exactly(pipe, length))


def _read_exactly(pipe: IO[bytes], length: int) -> bytes:
    if len(data := pipe.read(length)) < length:
        raise EOFError
    return data
