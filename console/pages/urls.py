from django.urls import path, register_converter
from django.urls.converters import IntConverter

from console.pages import (
    account,
    alert,
    alerts,
    api_docs,
    approvals,
    audit,
    break_glass,
    denies,
    deploying,
    deploys,
    editor,
    events,
    overview,
    people,
    policies,
    rollbacks,
    runners,
    secrets,
    secrets_credential,
    sign_in,
    toggles,
    tokens,
)


class RowId(IntConverter):
    """Few enough digits for any database's integers."""

    regex = "[0-9]{1,18}"


register_converter(RowId, "id")

urlpatterns = [
    path("", overview.overview, name="overview"),
    path("alerts", alerts.alerts, name="alerts"),
    path("alerts/<id:alert_id>", alert.alert, name="alert"),
    path("alerts/<id:alert_id>/acknowledge", alerts.acknowledge, name="alert-acknowledge"),
    path("alerts/<id:alert_id>/contain", alerts.contain, name="alert-contain"),
    path("alerts/<id:alert_id>/resolve", alerts.resolve, name="alert-resolve"),
    path("denies", denies.denies, name="denies"),
    path("events", events.events, name="events"),
    path("secrets", secrets.secrets, name="secrets"),
    path("secrets/look-up", secrets.look_up, name="secret-look-up"),
    path("secrets/name", secrets.name, name="secret-name"),
    path("secrets/<fingerprint>", secrets_credential.secret, name="secret"),
    path("secrets/<fingerprint>/state", secrets.set_state, name="secret-state"),
    path("fleet", runners.fleet, name="fleet"),
    path("toggles", toggles.toggles, name="toggles"),
    path("toggles/preview", toggles.preview, name="toggle-preview"),
    path("toggles/<id:toggle_id>", toggles.toggle, name="toggle"),
    path("toggles/<id:toggle_id>/lift", toggles.lift, name="toggle-lift"),
    path("toggles/fields", toggles.fields, name="toggle-fields"),
    path("policies", policies.policies, name="policies"),
    path("policies/edit", editor.editor, name="editor"),
    path("policies/deploy", deploying.deploying, name="deploying"),
    path("policies/fleets/<name>", policies.fleet_policy, name="fleet-policy"),
    path("policies/versions/<label>", policies.version, name="version"),
    path("policies/deploys/<id:deploy_id>", deploys.deploy, name="deploy"),
    path("policies/deploys/<id:deploy_id>/undo", rollbacks.undo, name="deploy-undo"),
    path("policies/deploys/<id:deploy_id>/take-back", rollbacks.take_back, name="deploy-take-back"),
    path("approvals", approvals.approvals, name="approvals"),
    path("approvals/exceptions/<id:exception_id>", approvals.review, name="exception-review"),
    path("break-glass", break_glass.grants, name="grants"),
    path("break-glass/<id:grant_id>", break_glass.grant, name="grant"),
    path("break-glass/<id:grant_id>/approve", break_glass.approve, name="grant-approve"),
    path("break-glass/<id:grant_id>/declare", break_glass.declare, name="grant-declare"),
    path("break-glass/<id:grant_id>/revoke", break_glass.revoke, name="grant-revoke"),
    path("audit", audit.audit, name="audit"),
    path("people", people.people, name="people"),
    path("people/<name>/roles", people.set_roles, name="person-roles"),
    path("people/<name>/disable", people.set_active, {"active": False}, name="person-disable"),
    path("people/<name>/enable", people.set_active, {"active": True}, name="person-enable"),
    path("tokens", tokens.tokens, name="tokens"),
    path("tokens/<id:token_id>/revoke", tokens.revoke, name="token-revoke"),
    path("account", account.account, name="account"),
    path("sign-in", sign_in.with_password, name="sign-in"),
    path("sign-in/<secret>", sign_in.with_link, name="sign-in-link"),
    path("sign-out", sign_in.sign_out, name="sign-out"),
    path("api/docs", api_docs.api_docs, name="api-docs"),
]
