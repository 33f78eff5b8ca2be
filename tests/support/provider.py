"""A real OpenID Connect provider, on loopback."""

from contextlib import contextmanager


@contextmanager
def running_provider():
    """Yields its issuer."""
    from oidc_provider_mock import run_server_in_thread  # Slow, and every run collects this file.

    with run_server_in_thread(require_client_registration=True, require_nonce=True) as server:
        yield f"http://localhost:{server.server_port}"
