from django.urls import path

from console.pages.policy import (
    approvals,
    break_glass,
    deploying,
    deploys,
    editor,
    policies,
    rollbacks,
    toggles,
)

urlpatterns = [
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
    path("approvals/exceptions/<id:exception_id>", approvals.exception, name="exception"),
    path(
        "approvals/exceptions/<id:exception_id>/review", approvals.review, name="exception-review"
    ),
    path("break-glass", break_glass.grants, name="grants"),
    path("break-glass/<id:grant_id>", break_glass.grant, name="grant"),
    path("break-glass/<id:grant_id>/approve", break_glass.approve, name="grant-approve"),
    path("break-glass/<id:grant_id>/declare", break_glass.declare, name="grant-declare"),
    path("break-glass/<id:grant_id>/revoke", break_glass.revoke, name="grant-revoke"),
]
