from tests.support.past import send  # noqa: F401
