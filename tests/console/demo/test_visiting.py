import pytest
from django.test import Client
from django.urls import include, path

from console.demo import actions, board
from console.demo.people import account, cast
from console.demo.policy import stage_policy
from fleet.deploys.models import Deploy
from trust.actors import Role
from trust.audit.models import AuditEntry
from trust.errors import Forbidden

urlpatterns = [path("", include("console.pages.demo")), path("", include("console.urls"))]


def signed_in(user):
    client = Client()
    client.force_login(user)
    return client


def last_entry():
    entry = AuditEntry.objects.latest("pk")
    return entry.actor, entry.action, entry.target


@pytest.fixture
def visitor(db, store, settings, tmp_path):
    settings.DEMO, settings.DATA_DIR, settings.ROOT_URLCONF = True, tmp_path, __name__
    return signed_in(account(Role.RESPONDER))


def test_outside_the_demo_there_is_no_page_and_the_actions_refuse(db, store):
    client = signed_in(account(Role.ADMIN))
    paths = ("/demo", "/demo/act-as", "/demo/incidents/egress/start")
    assert {client.post(each, {"role": "approver"}).status_code for each in paths} == {404}
    assert "Act as" not in client.get("/").text
    for act, argument in (
        (actions.act_as, "approver"),
        (actions.start_incident, "egress"),
        (actions.call_off_incident, "egress"),
    ):
        with pytest.raises(Forbidden, match="only in the demo"):
            act(cast(Role.ADMIN), argument)


def test_a_visitor_becomes_the_second_person_on_the_same_page_and_on_the_record(visitor):
    stage_policy()
    address = f"/policies/deploys/{Deploy.objects.get(status='waiting').pk}"
    assert "Approve and deploy" not in visitor.get(address).text
    reply = visitor.post("/demo/act-as", {"role": "approver", "next": address}, follow=True)
    assert last_entry() == ("demo-responder", "demo.acted_as", "demo-approver")
    assert "Approve and deploy" in reply.text


def test_nobody_else_may_change_who_they_are(visitor, person):
    guest = signed_in(person("viewer", tenants=["acme"]))
    assert guest.post("/demo/act-as", {"role": "admin"}).status_code == 403
    assert Client().post("/demo/act-as", {"role": "admin"}).url.startswith("/sign-in")
    assert "The role is one of" in visitor.post("/demo/act-as", {"role": "root"}, follow=True).text


def test_the_sign_in_page_names_no_command_that_would_go_to_the_real_install(visitor, settings):
    assert "sandwatch user link" not in Client().get("/sign-in").text
    settings.DEMO = False
    assert "sandwatch user link" in Client().get("/sign-in").text


def test_an_incident_is_started_once_and_can_be_called_off(visitor):
    def press(button):
        return visitor.post(f"/demo/incidents/{button}", {"next": "/demo"}, follow=True).text

    assert "No alert yet" in press("egress/start")
    assert last_entry() == ("demo-responder", "demo.incident_started", "A bulk upload")
    assert "is under way already" in press("egress/start")
    assert "Called off" in press("egress/call-off")
    assert "The incident is one of" in press("flood/start")
    assert "enforces no bundle" in press("bad_deploy/start")
    assert {name: run.phase for name, run in board.runs().items()} == {"egress": "called_off"}
