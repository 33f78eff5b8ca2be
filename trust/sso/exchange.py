"""The authorization code flow. Authlib checks state, PKCE, nonce, signature, issuer, audience."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from authlib.common.errors import AuthlibBaseError
from authlib.integrations.base_client import MismatchingStateError
from authlib.integrations.django_client import OAuth
from django.http import HttpRequest, HttpResponse
from joserfc.errors import JoseError
from requests import RequestException

from trust.errors import Forbidden, Unavailable
from trust.sso.provider import Provider

TIMEOUT_SECONDS = 5
_ALGORITHMS = [f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)]

logger = logging.getLogger(__name__)


def leave_for(provider: Provider, request: HttpRequest, back_to: str) -> HttpResponse:
    with _explained():
        response: HttpResponse = _client(provider).authorize_redirect(request, back_to)
        return response


def returned_claims(provider: Provider, request: HttpRequest) -> dict[str, Any]:
    if "error" in request.GET:
        # Anyone can make such a URL, so its text is not shown.
        raise Forbidden("The provider did not sign you in.")
    expected = {"iss": provider.issuer, "aud": provider.client_id}
    options = {name: {"essential": True, "values": [value]} for name, value in expected.items()}
    with _explained():
        client = _client(provider)
        token = client.authorize_access_token(request, claims_options=options)
        if "id_token" not in token:
            raise ValueError("it sent no ID token")
        claims = dict(token["userinfo"])
        # Some providers keep the ID token small, and give the rest only when asked.
        is_whole = {provider.groups_claim, provider.name_claim} <= claims.keys()
        if not is_whole and client.server_metadata.get("userinfo_endpoint"):
            rest = dict(client.userinfo(token=token))
            if rest.get("sub") != claims["sub"]:
                raise ValueError("its user info is of another subject")
            claims = rest | claims
        return claims


def _client(provider: Provider) -> Any:
    """Made for each sign-in, so that the provider's keys and addresses are never stale."""
    client = OAuth().register(
        "provider",
        client_id=provider.client_id,
        client_secret=provider.client_secret,
        server_metadata_url=f"{provider.issuer.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={
            "scope": provider.scopes,
            "code_challenge_method": "S256",
            "default_timeout": TIMEOUT_SECONDS,
        },
    )
    metadata = client.load_server_metadata()
    if metadata["issuer"] != provider.issuer:
        raise ValueError(f"its issuer is {metadata['issuer']}, and SANDWATCH_OIDC_ISSUER differs")
    # A provider may also offer tokens that are not signed.
    metadata["id_token_signing_alg_values_supported"] = _ALGORITHMS
    return client


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except MismatchingStateError:
        raise Forbidden(
            "That sign-in is too old, or began in another browser. Try again."
        ) from None
    except RequestException as error:
        logger.warning("The sign-on provider is not answering: %s", error)
        raise Unavailable(
            "The provider is not answering. `sandwatch user link NAME` on the server lets you in "
            "without it."
        ) from None
    except (AuthlibBaseError, JoseError, KeyError, RuntimeError, ValueError) as error:
        logger.warning("The sign-on provider's answer was refused: %r", error)
        raise Forbidden("The provider's answer was refused; the server's log says why.") from None
