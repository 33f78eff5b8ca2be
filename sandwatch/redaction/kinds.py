"""What each kind of finding is called, and how a credential of that kind is rotated."""

from sandwatch.events import REDACTION_FAILED
from sandwatch.redaction.rules.vendors import VENDORS

_NO_CREDENTIALS = {
    "card_number": "Card number",
    "email_address": "E-mail address",
    "iban": "IBAN",
    "phone_number": "Phone number",
    "social_security_number": "Social Security number",
    REDACTION_FAILED: "Failed redaction",
}
LABELS = {
    **{kind: vendor.label for kind, vendor in VENDORS.items()},
    "api_key": "API key",
    "aws_access_key_id": "AWS access key ID",
    "aws_secret_access_key": "AWS secret access key",
    "basic_auth": "Basic authentication password",
    "bearer_token": "Bearer token",
    "ibm_cloud_key": "IBM Cloud key",
    "kubernetes_secret": "Kubernetes Secret",
    "password": "Password",
    "password_hash": "Password hash",
    "pin": "PIN or one-time code",
    "private_key": "Private key",
    "secret": "Secret",
    "session_cookie": "Session cookie",
    "token": "Token",
    "url_password": "Connection string password",
    "url_signature": "URL signature",
    "webhook_url": "Webhook URL",
    **_NO_CREDENTIALS,
}

_AWS = (
    "Create a second access key for the IAM user and deploy it, then deactivate and delete this "
    "one. Search CloudTrail for the key's ID to see what it was used for."
)
_PASSWORD = (
    "Change the account's password, update whatever logs in with it, and end its open sessions. "
    "Change it anywhere else that it was reused."
)
_ADVICE = {
    "aws_access_key_id": _AWS,
    "aws_secret_access_key": _AWS,
    "aws_session_token": (
        "A session token cannot be deleted. Revoke the role's active sessions in IAM, and search "
        "CloudTrail for what the session did."
    ),
    "azure_client_secret": (
        "Add a new client secret to the app registration and deploy it, then delete this one. "
        "Review the service principal's sign-in log."
    ),
    "azure_key": (
        "Move clients to the resource's other key, then regenerate this one. That also ends "
        "every shared access signature made with it."
    ),
    "basic_auth": _PASSWORD,
    "github_token": (
        "Delete the token under Settings, Developer settings, and issue a new one with only the "
        "scopes needed. Search the organisation's audit log for its use."
    ),
    "gitlab_token": (
        "Rotate or revoke the token under Access tokens of the user, project or group that owns "
        "it. Review the audit events since it was first seen."
    ),
    "google_api_key": (
        "Rotate the key under APIs & Services, Credentials, in the Google Cloud console, and "
        "delete the old one. Restrict the new key to the APIs that it needs."
    ),
    "google_oauth_token": (
        "Revoke the grant that the token came from. A service account's access token cannot be "
        "revoked: disable the account until the token has expired."
    ),
    "jwt": (
        "A JWT usually stays valid until it expires. Revoke its session at the issuer or, if it "
        "is long-lived, rotate the key that signed it."
    ),
    "kubernetes_secret": (
        "Base64 protects nothing: rotate the credential that the Secret holds. Then update the "
        "Secret and restart the pods that read it."
    ),
    "npm_token": (
        "Revoke it with `npm token revoke` and create a new one. Check your packages for "
        "versions that you did not publish."
    ),
    "password": _PASSWORD,
    "password_hash": f"A hash can be cracked offline. {_PASSWORD}",
    "pin": "Change the PIN. For a one-time code, check that its owner was the one who used it.",
    "private_key": (
        "Generate a new key pair, and remove the old public key wherever it is trusted. Revoke "
        "any certificate issued for it."
    ),
    "pypi_token": (
        "Remove the token in your PyPI account settings and create one scoped to a project. "
        "Check your projects for releases that you did not publish."
    ),
    "sandwatch_token": (
        "Create a new token with `sandwatch token create` and deploy it, then revoke this one. "
        "The audit log shows the actions taken with it."
    ),
    "session_cookie": "End the session on the server that issued it, and sign in again.",
    "slack_token": (
        "Revoke the token with the `auth.revoke` method, then reinstall the app to get a new one."
    ),
    "stripe_key": (
        "Rotate the key on the Stripe Dashboard's API keys page, and let the old one expire at "
        "once. Review its request log."
    ),
    "url_password": _PASSWORD,
    "url_signature": (
        "A signed URL works until it expires. To end it sooner, rotate the key that signed it or "
        "move the object."
    ),
    "vault_token": (
        "Revoke it with `vault token revoke`, which also revokes its child tokens and leases. "
        "Rotate the secrets that it could read."
    ),
    "webhook_secret": (
        "Generate a new signing secret at the sender and give it to the receiver. Until then, "
        "treat deliveries as possibly forged."
    ),
    "webhook_url": "The URL is the credential. Delete the webhook and create a new one.",
}


def kind_label(kind: str) -> str:
    """Return the name that people know `kind` by, such as "GitHub token"."""
    return LABELS.get(kind) or kind.replace("_", " ").capitalize()


def rotation_advice(kind: str) -> str | None:
    """Return how to rotate a credential of `kind`, or None if it is no credential."""
    if kind in _NO_CREDENTIALS:
        return None
    what = VENDORS[kind].label if kind in VENDORS else "credential"
    return _ADVICE.get(kind) or (
        f"Create a new {what} where this one was issued and deploy it, then revoke this one. "
        "Check the issuer's logs for use since it was first seen."
    )
