"""The provider's settings, and what its groups give. Free of Django, as the settings use it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Annotated

import msgspec

from trust.actors import Role, rights_of

_Tenant = Annotated[str, msgspec.Meta(min_length=1)]


class Membership(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    roles: Annotated[list[Role], msgspec.Meta(min_length=1)]
    # Null stands for every tenant.
    tenants: Annotated[list[_Tenant], msgspec.Meta(min_length=1)] | None = None


@dataclass(frozen=True, kw_only=True)
class Provider:
    issuer: str
    client_id: str
    client_secret: str = field(repr=False)
    groups: Mapping[str, Membership]
    scopes: str = "openid profile email"
    groups_claim: str = "groups"
    name_claim: str = "preferred_username"

    def access(self, groups: Iterable[str]) -> tuple[list[str], list[str] | None]:
        """The groups' roles, on those tenants for which some group gives each of their rights.

        An account has one list of tenants for all its roles. Adding the lists up would make a
        viewer of everything who responds for one tenant a responder for everything.
        """
        held = [self.groups[group] for group in groups if group in self.groups]
        roles = {role for each in held for role in each.roles}
        tenants: set[str] | None = None
        for right in rights_of(roles):
            reaches = [each.tenants for each in held if right in rights_of(each.roles)]
            if None not in reaches:
                reach = {tenant for each in reaches for tenant in each or ()}
                tenants = reach if tenants is None else tenants & reach
        if tenants == set():
            return [], None
        return [role.value for role in Role if role in roles], sorted(tenants) if tenants else None


def read_groups(text: str) -> dict[str, Membership]:
    try:
        groups = msgspec.json.decode(text or "{}", type=dict[str, Membership])
    except msgspec.DecodeError as error:
        raise ValueError(
            f'must be JSON such as {{"on-call": {{"roles": ["responder"]}}}}: {error}'
        ) from None
    if not groups:
        raise ValueError("must give some group a role, or nobody could sign in")
    return groups
