"""Versions, deploys, approvals, toggles, and what runners confirmed."""

from collections.abc import Iterator, Mapping
from typing import Any

from evidence.packs.changes import Change
from evidence.packs.reconciling import reference_of
from evidence.packs.selection import Selection
from evidence.packs.tables import Table, table
from fleet.bundles.models import Version, label_of
from fleet.deploys.models import Deploy
from fleet.deploys.progress import deploy_rollout
from fleet.runners.models import Breach, Receipt
from fleet.toggles.queries import rollout
from trust.audit.models import AuditEntry

_Row = tuple[object, Mapping[str, object]]


def policy_tables(chosen: Selection) -> Iterator[Table]:
    yield Table("changes", Change.__struct_fields__, chosen.changes)
    yield table(
        "policy_versions",
        "label hash file summary changelog author pushed_by commit ticket created_at intact",
        (_version(chosen, version) for version in chosen.versions.iterator(100)),
    )
    yield table(
        "deploys",
        "reference fleet kind status version mode base_version base_mode widening summary reason "
        "requested_by requested_at applied_at revision closed_by closed_at reverted_by grant",
        (_deploy(chosen, deploy) for deploy in chosen.deploys.iterator(100)),
    )
    yield table(
        "approvals",
        "deploy approver created_at reason links content_hash base_hash changes replay",
        (_approval(chosen, each) for each in chosen.deploys.exclude(approval=None).iterator(100)),
    )
    yield table(
        "toggles",
        "reference kind description target roles limit session user fleet tenant runner reason "
        "alert_id created_by created_at expires_at lifted_by lifted_at lift_reason",
        ((toggle, {"reference": reference_of(toggle)}) for toggle in chosen.toggles.iterator()),
    )
    yield table(
        "confirmations",
        "reference step fleet runner state time detail",
        ((None, row) for row in _confirmations(chosen)),
    )


def policy_files(chosen: Selection) -> Iterator[tuple[str, str]]:
    """A bundle may name any tenant's tools and hosts, so a tenant's pack has only its hash."""
    if not chosen.tenant:
        for version in chosen.versions.iterator(100):
            yield _file_of(version), version.source
    saved = AuditEntry.objects.filter(action="bundle.saved").values_list("target", "pk")
    labels = {version.label for version in chosen.versions.only("name", "number")}
    chosen.cited.update(entry for label, entry in saved if label in labels)


def _file_of(version: Version) -> str:
    # Names that differ only in letter case would be one file on some systems.
    return f"policies/{version.pk}-{version.label.encode('ascii', 'ignore').decode()}.yaml"


def _version(chosen: Selection, version: Version) -> _Row:
    own = {
        name: chosen.words(getattr(version, name)) for name in ("summary", "changelog", "ticket")
    }
    return version, own | {"file": "" if chosen.tenant else _file_of(version)}


def _deploy(chosen: Selection, deploy: Deploy) -> _Row:
    return deploy, {
        "reference": reference_of(deploy),
        "fleet": deploy.fleet_id,
        "version": label_of(deploy.version),
        "base_version": label_of(deploy.base_version),
        "summary": chosen.words(deploy.summary),
        "reason": chosen.words(deploy.reason),
        "reverted_by": f"deploy-{deploy.reverted_by_id}" if deploy.reverted_by_id else "",
        "grant": f"grant-{deploy.grant_id}" if deploy.grant_id else "",
    }


def _approval(chosen: Selection, deploy: Deploy) -> _Row:
    approval = deploy.approval
    seen = {"links": approval.links, "changes": deploy.changes, "replay": deploy.replay_record}
    own = {"deploy": reference_of(deploy), "reason": chosen.words(approval.reason)}
    return approval, own | (dict.fromkeys(seen) if chosen.tenant else seen)


def _confirmations(chosen: Selection) -> Iterator[dict[str, Any]]:
    columns = ("reference", "step", "fleet", "runner", "state", "time", "detail")

    def row(*values: object) -> dict[str, Any]:
        return dict(zip(columns, values, strict=True))

    for toggle in chosen.toggles.iterator():
        name = reference_of(toggle)
        for said in Receipt.objects.filter(toggle=toggle).order_by("id"):
            step = "lift" if said.lift else "set"
            yield row(name, step, said.fleet, said.runner, "confirmed", said.created_at, said.cut)
        for each in Breach.objects.filter(toggle=toggle).order_by("id"):
            yield row(name, "set", each.fleet, each.runner, "breached", each.last_at, each.summary)
        for due in rollout(chosen.reader, toggle).runners if toggle.in_force else ():
            if due.state != "confirmed" and not due.not_enforcing:
                error = chosen.words(due.error)
                yield row(name, "set", due.fleet, due.name, due.state, due.when, error)
    for deploy in chosen.deploys.filter(status=Deploy.Status.APPLIED).iterator(100):
        for due in deploy_rollout(chosen.reader, deploy).runners:
            error = chosen.words(due.error)
            yield row(
                reference_of(deploy), "deploy", due.fleet, due.name, due.state, due.when, error
            )
