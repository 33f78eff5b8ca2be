from tests.support.control import console  # noqa: F401
