import base64
import secrets
from urllib.parse import urlsplit

import pytest
from django.utils import timezone

from tests.support import leaks
from tests.support.receiver import receiving
from tests.support.tenants import add_shared_parts, add_tenant
from trust.actors import SYSTEM
from trust.people.actions import create_user
from trust.people.invitations import invite
from trust.people.models import User
from trust.people.sign_in import create_link


@pytest.fixture
def values(transactional_db, store, time_machine):
    """An install with the tenant acme, and the values that name its things in the rules."""
    time_machine.move_to(timezone.now().replace(hour=12, minute=30, second=30))
    with receiving() as receiver:
        values = add_shared_parts(receiver.url) | add_tenant("acme")
        lead, password = User.objects.get(name=values["person"]), secrets.token_hex()
        lead.set_password(password)
        lead.save()
        inviter = create_user(SYSTEM, "inviter", ["admin"]).actor
        invited = {name: invite(inviter, name, ["viewer"])[0].pk for name in ("invited", "joined")}
        User.objects.filter(name="joined").update(last_login=timezone.now())
        yield values | {
            "invited": invited["invited"],
            "runner_key": base64.b64encode(secrets.token_bytes(32)).decode(),
            "shared_fingerprint": leaks.fingerprint("shared"),
            "password": password,
            "sign_in_link": urlsplit(create_link(SYSTEM, lead.name)).path,
        }
