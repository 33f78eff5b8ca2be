"""The controls register, with the evidence that each control had when the period ended."""

from evidence.controls.queries import list_controls
from evidence.reviews.comparison import Comparison, table, to_decide
from evidence.reviews.format import Metric, Row, Section
from evidence.reviews.periods import local
from evidence.reviews.values import count


def controls(both: Comparison) -> Section:
    now = both.now
    register = list_controls(now.actor, at=now.span.end)
    rows = [
        Row(
            [
                each.label,
                each.owner or "No owner",
                each.evidence.state.label,
                local(each.evidence.latest_at, now.zone) if each.evidence.latest_at else "",
            ],
            f"/controls#{each.key}",
        )
        for each in register
    ]
    unowned = sum(not each.owner for each in register)
    failing, unproven = (
        sum(each.evidence.state == state for each in register) for state in ("failing", "unproven")
    )
    columns = ["Control", "Owner", "State", "Latest evidence"]
    lax = [
        f"{each.label}: no bundle is enforced in {', '.join(each.not_enforced_in)}."
        for each in register
        if each.not_enforced_in and not now.tenant
    ]
    return Section(
        key="controls",
        title="Controls",
        highlights=[
            *to_decide(failing, "control is failing", "controls are failing", "/controls"),
            *to_decide(unowned, "control has no owner", "controls have no owner", "/controls"),
            *to_decide(
                unproven,
                "control has no recent evidence",
                "controls have no recent evidence",
                "/controls",
            ),
        ],
        metrics=[
            Metric(
                "unproven_controls",
                "Controls failing or unproven",
                count(failing + unproven),
                path="/controls",
            )
        ],
        tables=[table("controls", "Register", columns, rows, "")],
        caveats=lax,
    )
