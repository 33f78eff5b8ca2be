"""What an authenticator app does, worked from RFC 6238 and not through the server's library."""

import base64
import hmac
import time


def code_of(secret, steps_ahead=0):
    step = int(time.time()) // 30 + steps_ahead
    digest = hmac.digest(base64.b32decode(secret), step.to_bytes(8), "sha1")
    start = digest[-1] % 16
    return f"{int.from_bytes(digest[start : start + 4]) % 2**31 % 10**6:06}"
