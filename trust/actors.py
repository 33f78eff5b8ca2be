"""Who is acting, and what their roles allow."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum, StrEnum
from typing import Literal

from trust.errors import Forbidden
from trust.scope import EVERYTHING, Scope

DEFAULT_FLEET = "default"


class Role(StrEnum):
    VIEWER = "viewer"
    RESPONDER = "responder"
    APPROVER = "approver"
    AUDITOR = "auditor"
    ADMIN = "admin"


class Right(Enum):
    """Each value finishes the sentence "you may not …"."""

    VIEW = "see events, alerts and the fleet"
    READ_AUDIT = "read the audit log"
    RESPOND = "handle alerts and set toggles"
    CHANGE_POLICY = "write, deploy and roll back policy"
    APPROVE = "approve changes and review exceptions"
    REVIEW = "write and sign off reviews, or edit the controls register"
    ADMINISTER = "manage people, tokens and channels"
    SEND_EVENTS = "send events"
    TAKE_CONTROL = "take part in the control protocol"
    REGISTER = "register runners"


_ROLE_RIGHTS = {
    Role.VIEWER: {Right.VIEW},
    Role.RESPONDER: {
        Right.VIEW,
        Right.READ_AUDIT,
        Right.RESPOND,
        Right.CHANGE_POLICY,
        Right.REVIEW,
    },
    Role.APPROVER: {Right.VIEW, Right.READ_AUDIT, Right.APPROVE, Right.REVIEW},
    Role.AUDITOR: {Right.VIEW, Right.READ_AUDIT},
    Role.ADMIN: set(Right) - {Right.SEND_EVENTS, Right.TAKE_CONTROL, Right.REGISTER},
}
_MACHINE_RIGHTS = {
    "runner": {Right.SEND_EVENTS, Right.TAKE_CONTROL},
    "shipper": {Right.SEND_EVENTS},
    "enrolment": {Right.REGISTER},
    "system": set(Right),
}
_MACHINES = ("runner", "shipper", "enrolment")

ActorKind = Literal["user", "runner", "shipper", "enrolment", "system"]


@dataclass(frozen=True)
class Actor:
    kind: ActorKind
    name: str
    scope: Scope = EVERYTHING
    roles: frozenset[Role] = frozenset()
    # Only machines belong to a fleet.
    fleet: str = ""
    # Of the token through which a person acts; None in a browser.
    token_id: int | None = field(default=None, compare=False)

    @property
    def label(self) -> str:
        """The name in records. Names hold no colon, so a machine cannot pass for a person."""
        return f"{self.kind}:{self.name}" if self.kind in _MACHINES else self.name

    def may(self, right: Right) -> bool:
        if self.kind == "user":
            return any(right in _ROLE_RIGHTS[role] for role in self.roles)
        return right in _MACHINE_RIGHTS[self.kind]

    def require(self, right: Right, *, tenant: str | None = None) -> None:
        """Refuse unless the actor has the right, for `tenant` if given ("" is every tenant)."""
        if not self.may(right):
            raise Forbidden(f"{self.label} may not {right.value}: that takes {_holders(right)}.")
        if tenant is not None and not self.scope.covers(tenant):
            reach = f"tenant {tenant}" if tenant else "every tenant"
            raise Forbidden(f"{self.label} is limited to some tenants, and this touches {reach}.")


SYSTEM = Actor("system", "system")


def rights_of(roles: Iterable[str]) -> set[Right]:
    return {right for role in roles for right in _ROLE_RIGHTS[Role(role)]}


def _holders(right: Right) -> str:
    roles = [role for role, rights in _ROLE_RIGHTS.items() if right in rights]
    kinds = [kind for kind in _MACHINES if right in _MACHINE_RIGHTS[kind]]
    article = "an" if right is Right.REGISTER else "a"
    return f"the role {' or '.join(roles)}" if roles else f"{article} {' or '.join(kinds)} token"
