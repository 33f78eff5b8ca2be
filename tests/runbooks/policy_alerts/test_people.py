from fleet.grants.actions import request_grant
from runbooks.alerts.actions import resolve
from runbooks.alerts.models import Alert
from runbooks.policy_alerts import raise_policy_alerts
from trust.actors import SYSTEM
from trust.people.actions import create_user, set_active, set_roles


def raised():
    """Looks twice, and resolves in between, since nothing may be raised a second time."""
    raise_policy_alerts()
    for alert in Alert.objects.all():
        resolve(SYSTEM, alert.pk, resolution="expected")
    raise_policy_alerts()
    return list(Alert.objects.order_by("id").values_list("signal", "severity", "title"))


def test_each_way_to_make_an_approver_raises_one_notice(person):
    admin = person("admin").actor
    create_user(admin, "reader", ["viewer"])
    create_user(admin, "second", ["approver"])
    for _ in range(2):
        set_roles(admin, "reader", ["viewer", "approver"])
    for active in (False, True):
        set_active(admin, "second", active=active)
    assert raised() == [
        ("role_change", "ticket", title)
        for title in (
            "admin created the account second, which is an approver",
            "admin changed the roles of reader from viewer to viewer, approver",
            "admin enabled the account second, which is an approver",
        )
    ]


def test_only_an_emergency_grant_pages(person):
    responder = person("responder").actor
    request_grant(responder, kind="deploy", reason="Planned", minutes=10)
    request_grant(responder, kind="deploy", reason="Outage", minutes=30, emergency=True)
    [(signal, severity, title)] = raised()
    assert (signal, severity) == ("break_glass", "page")
    assert title.startswith("responder declared an emergency.")
    assert title.endswith("for 30 min: Outage")
