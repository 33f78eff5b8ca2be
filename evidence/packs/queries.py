from django.db.models import QuerySet

from evidence.packs.models import Pack
from fleet.runners.queries import runners_serving
from trust.actors import Actor, Right
from trust.errors import Invalid, NotFound
from trust.scope import EVERYTHING, Scope


def list_packs(actor: Actor) -> QuerySet[Pack]:
    """Newest first."""
    actor.require(Right.READ_AUDIT)
    return Pack.objects.filter(**actor.scope.lookup()).order_by("-id")


def get_pack(actor: Actor, pack_id: int) -> Pack:
    if pack := list_packs(actor).filter(pk=pack_id).first():
        return pack
    raise NotFound(f"There is no pack {pack_id}.")


def tenant_for(actor: Actor, tenant: str) -> str:
    """Whose evidence the actor is asking for; "" is the whole install's."""
    actor.require(Right.READ_AUDIT)
    if not tenant and (own := actor.scope.as_list()):
        if len(own) > 1:
            raise Invalid(f"Name one of your tenants: {', '.join(own)}.")
        tenant = own[0]
    actor.require(Right.READ_AUDIT, tenant=tenant)
    return tenant


def scope_of(tenant: str) -> Scope:
    return Scope.of([tenant]) if tenant else EVERYTHING


def foreign_fleets(tenant: str) -> set[str]:
    """Those whose runners all serve others. Even their names are not the tenant's to know."""
    if not tenant:
        return set()
    known, own = ({r.fleet for r in runners_serving(scope_of(name))} for name in ("", tenant))
    return known - own
