import pytest

from fleet.deploys.actions import promote_deploy, roll_back_prompt, take_back_deploy, undo_deploy
from fleet.deploys.approving import approve_deploy
from fleet.deploys.models import Deploy
from fleet.deploys.plans import plan_undo
from fleet.reviews.models import ExceptionRecord
from fleet.states.issuing import ensure_fleet
from ingest.store.interface import StoreUnavailable
from tests.support.policy import (
    APPROVER,
    RESPONDER,
    acting,
    deployed,
    granted,
    prompts,
    prompts_in,
    requested,
    saved,
    state_of,
    tools_in,
)
from trust.errors import Conflict, Forbidden, Invalid

pytestmark = pytest.mark.usefixtures("db", "store")


def undo(deploy, **more):
    return undo_deploy(RESPONDER, deploy.pk, **more)


def test_undo_says_beforehand_what_it_reopens_and_leaves_an_exception():
    deployed(saved("search", "fetch"))
    latest = deployed(saved("search", "shell"))
    [step] = plan_undo(APPROVER, latest.pk)
    assert (step.proposal.reopens, step.needs_approval) == (["analyst gains fetch"], False)

    [undone] = undo(latest)
    assert (undone.version.label, tools_in()) == ("default@1", {"search", "fetch"})
    exception = ExceptionRecord.objects.get()
    assert (exception.kind, exception.actor, exception.open) == ("rollback", "responder", True)
    assert "analyst gains fetch" in exception.summary
    assert undo(latest) == [undone]
    assert Deploy.objects.count() == 3


def test_an_undo_that_only_narrows_is_no_exception():
    deployed(saved("search"))
    undo(deployed(saved("search", "shell")))
    assert (tools_in(), ExceptionRecord.objects.count()) == ({"search"}, 0)


def test_undoing_the_first_deploy_leaves_the_fleet_observing_without_a_bundle():
    [undone] = undo(deployed(saved("search")))
    assert (state_of().policy, state_of().mode, len(undone.reopens)) == (None, "observe", 2)


def test_undo_covers_every_fleet_reached_and_spares_later_deploys():
    old = saved("search")
    for fleet in ("default", "batch", "edge", "untouched"):
        ensure_fleet(fleet)
        deployed(old, fleet)
    bad = deployed(saved("search", "shell"))
    for waiting in promote_deploy(RESPONDER, bad.pk, fleets=["batch", "edge"]):
        approve_deploy(APPROVER, waiting.pk, reason="Reviewed")
    deployed(saved("search", "shell", "fetch"), "edge")

    done = undo(bad)
    kinds = {"batch": "undo", "default": "undo", "edge": "take_back"}
    assert {each.fleet_id: each.kind for each in done} == kinds
    assert [tools_in(fleet) for fleet in kinds] == [{"search"}, {"search"}, {"search", "fetch"}]
    assert undo(bad) == done


def test_undo_can_be_kept_to_some_fleets():
    ensure_fleet("batch")
    version = saved("search")
    first = deployed(version)
    deployed(version, "batch")
    with pytest.raises(Invalid, match="batch, default"):
        undo(first, fleets=["edge"])
    undo(first, fleets=["batch"])
    assert (state_of("batch").policy, tools_in()) == (None, {"search"})


def test_taking_back_an_older_deploy_leaves_later_ones_and_its_own_narrowing():
    deployed(saved("search", "mail", prompts=prompts(triage="one")))
    bad = deployed(saved("search", "shell", prompts=prompts(triage="two")))
    deployed(saved("search", "shell", "fetch", prompts=prompts(triage="two", reply="new")))
    [taken] = take_back_deploy(RESPONDER, bad.pk)
    assert (taken.version.label, taken.version.intact) == ("default@4", True)
    assert (tools_in(), prompts_in()) == ({"search", "fetch"}, {"triage": "one", "reply": "new"})
    assert take_back_deploy(RESPONDER, bad.pk) == [taken]


def test_taking_back_a_return_to_observing_enforces_again():
    deployed(saved("search", "fetch"))
    relaxed = deployed(None, mode="observe")
    deployed(saved("search"), mode=None)
    take_back_deploy(RESPONDER, relaxed.pk)
    assert (state_of().mode, tools_in()) == ("enforce", {"search"})


def test_an_older_narrowing_cannot_be_undone_alone():
    deployed(saved("search", "fetch", "shell"))
    older = deployed(saved("search", "fetch"))
    undo(deployed(saved("search")))
    with pytest.raises(Conflict, match="Nothing"):
        undo(older)
    assert tools_in() == {"search", "fetch"}


@pytest.mark.parametrize("way", ["undo", "take back", "deploy the earlier version"])
def test_undoing_a_rollback_needs_approval(way):
    good = deployed(saved("search")).version
    bad = deployed(saved("search", "shell"))
    [rollback] = {
        "undo": lambda: undo(bad),
        "take back": lambda: take_back_deploy(RESPONDER, bad.pk),
        "deploy the earlier version": lambda: [requested(good)],
    }[way]()
    assert plan_undo(RESPONDER, rollback.pk)[0].needs_approval
    [waiting] = undo(rollback)
    assert (waiting.status, tools_in(), undo(rollback)) == ("waiting", {"search"}, [waiting])
    [forced] = undo(rollback, grant_id=granted().pk)
    assert (forced.flagged, tools_in()) == (True, {"search", "shell"})


@pytest.mark.parametrize("way", ["undo the rollback", "deploy it again"])
def test_what_comes_back_after_a_rollback_can_be_undone_alone_again(way):
    deployed(saved(prompts=prompts(triage="good")))
    bad = deployed(saved("shell", prompts=prompts(triage="bad")))
    deployed(saved("shell", "fetch", prompts=prompts(triage="bad")))
    [rollback] = take_back_deploy(RESPONDER, bad.pk)
    if way == "deploy it again":
        back = deployed(bad.version)
    else:
        [back] = undo(rollback, grant_id=granted().pk)
    assert prompts_in() == {"triage": "bad"}
    undo(back)
    assert prompts_in() == {"triage": "good"}


def test_a_prompt_goes_back_one_step_alone_and_no_further():
    for text in ("one", "two", "three"):
        deployed(saved("search", prompts=prompts(triage=text, reply=text)))
    deployed(saved(prompts=prompts(triage="three", reply="three")))

    def back_to(version):
        return roll_back_prompt(RESPONDER, fleet="default", prompt="triage", version=version)

    assert back_to("default@1")[0].waiting
    rollback, _ = back_to("default@2")
    assert (prompts_in(), tools_in()) == ({"triage": "two", "reply": "three"}, set())
    assert (rollback.exception.open, back_to("default@2")) == (True, (rollback, False))
    assert back_to("default@3")[0].waiting
    deployed(saved(prompts=prompts(triage="two", reply="four")))
    with pytest.raises(Conflict, match="Nothing"):
        take_back_deploy(RESPONDER, rollback.pk)


def test_a_prompt_that_is_unknown_or_was_never_in_force_is_refused():
    deployed(saved(prompts=prompts(triage="one")))
    draft = saved(prompts=prompts(triage="two"))
    with pytest.raises(Invalid, match="never been in force"):
        roll_back_prompt(RESPONDER, fleet="default", prompt="triage", version=draft.label)
    with pytest.raises(Invalid, match="it has: triage"):
        roll_back_prompt(RESPONDER, fleet="default", prompt="tirage", version="default@1")


def test_rollback_and_break_glass_work_without_the_event_store(store, monkeypatch):
    deployed(saved("search", "fetch"))
    latest, wider = deployed(saved("search")), saved("shell")

    def unavailable(*args, **options):
        raise StoreUnavailable("down")

    monkeypatch.setattr(store, "aggregate", unavailable)
    with pytest.raises(StoreUnavailable):
        requested(wider)
    assert undo(latest)[0].status == requested(wider, grant_id=granted().pk).status == "applied"


@pytest.mark.parametrize("actor", [APPROVER, acting("responder", tenants=["acme"])])
def test_undo_takes_a_responder_for_every_tenant(actor):
    with pytest.raises(Forbidden):
        undo_deploy(actor, deployed(saved("search")).pk)


def test_an_older_version_that_only_another_fleet_ran_is_a_rollback():
    ensure_fleet("batch")
    older = deployed(saved("search"), "batch").version
    deployed(saved("search", "shell"))
    rollback = requested(older)
    assert (rollback.kind, undo(rollback)[0].status) == ("rollback", "waiting")
    assert tools_in() == {"search"}


def test_an_older_version_that_was_once_undone_is_a_rollback_from_a_later_one():
    deployed(saved())
    older = deployed(saved("search"))
    undo(older)
    deployed(saved("search", "shell"))
    assert undo(requested(older.version))[0].waiting


def test_undoing_a_promotion_spares_the_fleet_that_it_came_from():
    ensure_fleet("batch")
    [promotion] = promote_deploy(RESPONDER, deployed(saved("search")).pk, fleets=["batch"])
    approve_deploy(APPROVER, promotion.pk, reason="Reviewed")
    assert [each.fleet_id for each in undo(promotion)] == ["batch"]
    assert tools_in() == {"search"}


@pytest.mark.parametrize("mode", ["observe", "enforce"])
def test_a_summary_says_when_a_fleet_is_left_with_no_bundle(mode):
    [undone] = undo(deployed(saved("search"), mode=mode))
    assert "no bundle" in undone.summary


def test_an_undo_that_was_itself_undone_is_not_given_as_the_answer():
    deployed(saved("search", "fetch"))
    narrowing = deployed(saved("search"))
    undo(undo(narrowing)[0])
    with pytest.raises(Conflict, match="Nothing"):
        undo(narrowing)
    assert tools_in() == {"search"}


@pytest.mark.parametrize("revert", [undo_deploy, take_back_deploy])
def test_reverting_a_deploy_voids_its_waiting_promotions(revert):
    ensure_fleet("batch")
    deployed(deployed(saved("search")).version, "batch")
    origin = deployed(saved("search", "shell"))
    [promotion] = promote_deploy(RESPONDER, origin.pk, fleets=["batch"])
    revert(RESPONDER, origin.pk)
    with pytest.raises(Conflict, match=r"void.*rolled back"):
        approve_deploy(APPROVER, promotion.pk, reason="Reviewed")
    assert tools_in("batch") == {"search"}
