import ssl

import pytest
from celery import Celery

from console.server.broker import broker_options


@pytest.mark.parametrize(
    "rest", ["@redis/0", "ssl_@redis/0", "@redis/0?ssl_cert_reqs=required&ssl_ca_certs=ca.pem"]
)
def test_the_certificate_of_redis_is_checked(settings, rest):
    settings.BROKER_URL = f"rediss://:hidden{rest}"
    app = Celery(set_as_current=False, fixups=[])
    app.conf.update(broker_options())
    assert app.connection_for_write().ssl["ssl_cert_reqs"] == ssl.CERT_REQUIRED
