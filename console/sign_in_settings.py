"""The variables for single sign-on and TOTP."""

from urllib.parse import urlsplit

from console import environment
from trust.sso.provider import Provider, read_groups


def read_provider() -> Provider | None:
    issuer = environment.read("OIDC_ISSUER", _issuer, "")
    if not issuer:
        return None
    return Provider(
        issuer=issuer,
        client_id=environment.read("OIDC_CLIENT_ID", _required, ""),
        client_secret=environment.read("OIDC_CLIENT_SECRET", _required, ""),
        groups=environment.read("OIDC_GROUPS", read_groups, ""),
        scopes=environment.read("OIDC_SCOPES", _scopes, Provider.scopes),
        groups_claim=environment.read("OIDC_GROUPS_CLAIM", _required, Provider.groups_claim),
        name_claim=environment.read("OIDC_NAME_CLAIM", _required, Provider.name_claim),
    )


def totp_is_required() -> bool:
    return environment.read("REQUIRE_TOTP", _truth, "")


def _truth(text: str) -> bool:
    """A slip of the pen must not pass for `false`."""
    if text.lower() not in ("", "true", "false", "1", "0"):
        raise ValueError("must be true or false")
    return text.lower() in ("true", "1")


def _issuer(text: str) -> str:
    url = urlsplit(environment.http_url(text))
    if url.scheme == "http" and url.hostname not in ("127.0.0.1", "localhost", "::1"):
        raise ValueError("must start with https://, unless the provider is on loopback")
    return text


def _required(text: str) -> str:
    if not text:
        raise ValueError("must be set for single sign-on")
    return text


def _scopes(text: str) -> str:
    if "openid" not in text.split():
        raise ValueError("must include openid, with spaces between scopes")
    return text
