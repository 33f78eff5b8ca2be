from tests.support.leaks import leak  # noqa: F401
