import string
from random import Random

import pytest

from sandwatch.redaction import Redactor


@pytest.fixture
def redactor():
    return Redactor(b"test key")


@pytest.fixture
def made_up():
    """Make random text at run time, so that no file holds anything like a credential."""
    random = Random(7)

    def make(length, alphabet=string.ascii_letters + string.digits):
        return "".join(random.choices(alphabet, k=length))

    return make


@pytest.fixture
def token(made_up):
    return "gh" + "p_" + made_up(36)


@pytest.fixture
def password(made_up):
    return made_up(4, string.ascii_letters) + "7!" + made_up(6)


@pytest.fixture
def private_key(made_up):
    lines = [made_up(64) for _ in range(12)] + [made_up(22) + "=="]
    header, footer = (f"-----{edge} RSA " + "PRIVATE KEY-----" for edge in ("BEGIN", "END"))
    return "\n".join([header, *lines, footer])
