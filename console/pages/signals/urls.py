from django.urls import path

from console.pages.signals import (
    denies,
    egress,
    events,
    opa_hold,
    runners,
    secrets,
    secrets_credential,
    tools,
    trace,
)

urlpatterns = [
    path("denies", denies.denies, name="denies"),
    path("egress", egress.egress, name="egress"),
    path("tools", tools.tools, name="tools"),
    path("events", events.events, name="events"),
    path("sessions", trace.trace, name="session"),
    path("secrets", secrets.secrets, name="secrets"),
    path("secrets/look-up", secrets.look_up, name="secret-look-up"),
    path("secrets/name", secrets.name, name="secret-name"),
    path("secrets/<fingerprint>", secrets_credential.secret, name="secret"),
    path("secrets/<fingerprint>/state", secrets.set_state, name="secret-state"),
    path("fleet", runners.fleet, name="fleet"),
    path("fleet/enrol", runners.enrol, name="runner-enrol"),
    path("fleet/opa-hold", opa_hold.opa_hold, name="opa-hold"),
    path("fleet/retire", runners.retire, name="runner-retire"),
]
