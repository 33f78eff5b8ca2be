from django.db import transaction

from console.backups.narrowings import narrow_again, read_narrowings
from evidence.retention.actions import place_hold
from evidence.retention.queries import holds_in_force
from tests.support.control import disable
from tests.support.policy import deployed, saved, state_of, tools_in
from trust.actors import SYSTEM
from trust.people.actions import set_active
from trust.people.models import User
from trust.tokens.actions import create_token, revoke_token, rotate_token
from trust.tokens.models import Token


def test_what_was_forbidden_since_the_backup_stays_forbidden(person, store):
    person("admin")
    person("responder")
    leaked, rotated, _ = (create_token(SYSTEM, "shipper", name)[0] for name in "abc")
    deployed(saved("search", "shell"))
    place_hold(SYSTEM, reason="Before")

    with transaction.atomic():
        disable("fetch")
        deployed(saved("search"))
        revoke_token(SYSTEM, leaked.pk)
        rotate_token(SYSTEM, rotated.pk, overlap_hours=0)
        set_active(SYSTEM, "responder", active=False)
        place_hold(SYSTEM, reason="Since", tenant="acme")
        narrowings, held = read_narrowings(""), state_of().revision
        transaction.set_rollback(True)

    assert len(list(narrow_again(narrowings))) == 5
    assert ([toggle.target for toggle in state_of().toggles], tools_in()) == (["fetch"], {"search"})
    assert state_of().revision > held
    assert [token.name for token in Token.objects.all() if token.works] == ["c"]
    assert [user.name for user in User.objects.filter(is_active=True)] == ["admin"]
    assert sorted(hold.reason for hold in holds_in_force()) == ["Before", "Since"]
