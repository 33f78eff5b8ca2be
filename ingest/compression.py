"""Decompresses no more than the limit, so that a bomb costs what an honest body does."""

import gzip
import io
import zlib

from trust.errors import Invalid, TooLarge, Unsupported


def decompress(data: bytes, encoding: str, limit: int) -> bytes:
    """Gzip is known by its first bytes too, as in a file."""
    if encoding not in ("", "identity", "gzip", "x-gzip", "deflate"):
        raise Unsupported("Content-Encoding must be gzip or deflate, or be left out.")
    try:
        if encoding == "deflate":
            stream = zlib.decompressobj()
            data = stream.decompress(data, limit + 1)
            if len(data) <= limit and not stream.eof:
                raise EOFError
        elif encoding.endswith("gzip") or data.startswith(b"\x1f\x8b"):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limit + 1)
    except (OSError, EOFError, zlib.error):
        raise Invalid("The compressed data is damaged, cut short or not compressed.") from None
    if len(data) > limit:
        raise TooLarge(f"The data is larger than {limit:,} bytes once decompressed.")
    return data
