"""Everything that is served ahead of Django, and what runs beside it."""

from console.server import health, uploads
from fleet import routes as control
from ingest import routes as ingest
from trust.tokens.usage import keep_saving_uses

ROUTES = [*ingest.ROUTES, *uploads.ROUTES, *control.ROUTES, *health.ROUTES]
SERVICES = [*ingest.SERVICES, *control.SERVICES, keep_saving_uses]
