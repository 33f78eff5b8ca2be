"""Work done straight in a running install's database, where its commands would be too slow."""

import json
import subprocess
import sys

from console.commands.install import opened_install


def backstage(install, function, **arguments):
    """Call a function of this file in a process that has the install's settings."""
    command = [sys.executable, "-P", __file__, function, json.dumps(arguments)]
    return json.loads(subprocess.check_output(command, env=install.env, cwd=install.folder))


def mint_tokens(users, runners):
    """Tokens by name. `users` gives the roles of each person to be made."""
    from django.db import transaction

    from trust.actors import SYSTEM
    from trust.people.actions import create_user
    from trust.tokens.actions import create_token

    kinds = dict.fromkeys(users, "user") | dict.fromkeys(runners, "runner")
    with transaction.atomic():
        for name, roles in users.items():
            create_user(SYSTEM, name, roles)
        return {name: create_token(SYSTEM, kind, name)[1] for name, kind in kinds.items()}


def age_leases(runners):
    """The server's clock is out of a test's reach, so this stands in for waiting out a lease."""
    from django.db.models import F

    from fleet.runners.models import LEASE, Lease

    Lease.objects.filter(runner__name__in=runners).update(renewed_at=F("renewed_at") - LEASE)


if __name__ == "__main__":
    with opened_install():
        print(json.dumps(globals()[sys.argv[1]](**json.loads(sys.argv[2]))))
