from django.urls import path

from console.pages.people import account, people, sign_in, tokens, totp

urlpatterns = [
    path("people", people.people, name="people"),
    path("people/<name>/roles", people.set_roles, name="person-roles"),
    path("people/<name>/tenants", people.set_tenants, name="person-tenants"),
    path("people/<name>/confirm", people.confirm, name="person-confirm"),
    path("people/<name>/disable", people.set_active, {"active": False}, name="person-disable"),
    path("people/<name>/enable", people.set_active, {"active": True}, name="person-enable"),
    path("tokens", tokens.tokens, name="tokens"),
    path("tokens/<id:token_id>/rotate", tokens.rotate, name="token-rotate"),
    path("tokens/<id:token_id>/revoke", tokens.revoke, name="token-revoke"),
    path("account", account.account, name="account"),
    path("account/authenticator", totp.authenticator, name="authenticator"),
    path("sign-in", sign_in.with_password, name="sign-in"),
    path("sign-in/code", totp.with_code, name="sign-in-code"),
    path("sign-in/sso", sign_in.to_provider, name="sign-in-sso"),
    path("sign-in/sso/callback", sign_in.from_provider, name="sign-in-callback"),
    path("sign-in/<secret>", sign_in.with_link, name="sign-in-link"),
    path("sign-out", sign_in.sign_out, name="sign-out"),
]
