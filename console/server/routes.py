"""Everything that is served ahead of Django, and what runs beside it."""

from fleet import routes as control
from ingest import routes as ingest

ROUTES = [*ingest.ROUTES, *control.ROUTES]
SERVICES = [*ingest.SERVICES, *control.SERVICES]
