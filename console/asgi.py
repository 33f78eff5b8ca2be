"""The one ASGI app: a few plain routes, and Django for all else."""

import os
import warnings
from typing import cast

from django.core.asgi import get_asgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "console.settings")
# WhiteNoise streams files from a plain iterator, and ours are small enough for Django to buffer.
warnings.filterwarnings("ignore", "StreamingHttpResponse must consume synchronous iterators")
django_application = get_asgi_application()

from console.server.routes import ROUTES, SERVICES  # noqa: E402  (needs Django set up)
from trust.http.router import App, Router  # noqa: E402

application = Router(ROUTES, SERVICES, cast(App, django_application))
