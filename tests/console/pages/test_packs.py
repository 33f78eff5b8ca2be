import subprocess

from playwright.sync_api import expect

from evidence import tasks
from evidence.packs.actions import request_pack
from evidence.retention.actions import place_hold
from evidence.retention.queries import current_retention
from fleet.reviews.models import ExceptionRecord
from fleet.toggles.actions import set_toggle
from fleet.toggles.models import Toggle
from tests.console.pages.test_browser import MARKUP, faults
from tests.support.install import SANDWATCH
from tests.support.packs import rows_of, today
from tests.support.policy import RESPONDER, deployed, granted, saved
from trust.actors import SYSTEM
from trust.people.sign_in import create_link

PAGES = ["/packs", "/packs/changes", "/audit/integrity", "/retention"]


def test_an_auditor_samples_exports_and_verifies(browser, person, spike, tmp_path):
    def fetch(name):
        with browser.expect_download() as download:
            browser.get_by_role("link", name=name).click()
        download.value.save_as(path := tmp_path / download.value.suggested_filename)
        return path

    def finished():
        expect(browser.get_by_text("Waiting for the worker")).to_be_visible()
        tasks.build_packs()
        pack = fetch("Download")
        command = [SANDWATCH, "verify", pack, "--key", key, "--checkpoint", checkpoint]
        report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        assert "Warning" not in report
        return pack, report

    alert, grant = spike(), granted()
    deployed(saved("search"))
    deploy = deployed(saved("search", "shell"))
    browser.goto("about:blank")
    browser.context.clear_cookies()
    browser.goto(create_link(SYSTEM, person("auditor").name))
    browser.get_by_role("link", name="Audit log").click()
    browser.get_by_role("link", name="Keys and checkpoints").click()
    key, checkpoint = fetch("Download key"), fetch("Download checkpoint")

    browser.get_by_role("link", name="Packs").click()
    browser.get_by_role("button", name="New pack").click()
    browser.get_by_label("Include every event").check()
    browser.get_by_role("button", name="Export").click()
    assert "420 match their seals; no sealed one is missing" in finished()[1]

    browser.goto("/packs")
    browser.get_by_role("link", name="Sample changes").click()
    expect(browser.get_by_text("All agree with the audit log")).to_be_visible()
    browser.get_by_label("Row 3").check()
    browser.get_by_label("type their numbers").fill("9")
    browser.get_by_role("button", name="Export these rows").click()
    expect(browser.get_by_text("9 is not one of the 3 changes")).to_be_visible()
    browser.get_by_label("type their numbers").fill("1")
    browser.get_by_role("button", name="Export these rows").click()
    picked = [row["reference"] for row in rows_of(finished()[0], "changes")]
    assert picked == [f"grant-{grant.pk}", f"deploy-{deploy.pk}"]

    browser.goto(alert.path)
    browser.get_by_role("button", name="Evidence pack").click()
    assert f"Verified: Incident {alert.pk}" in finished()[1]
    browser.goto("/retention")
    expect(browser.get_by_role("main").get_by_role("button")).to_have_count(0)
    assert [error for error in browser.errors if "status of 400" not in error] == []


def test_pages_are_accessible_empty_and_full_and_keep_markup_as_text(browser):
    assert [fault for path in PAGES for fault in faults(browser, path)] == []
    set_toggle(RESPONDER, kind="disable_tool", target=MARKUP, tenant=MARKUP, reason=MARKUP)
    granted("sandbox", user=MARKUP, tools=[MARKUP], reason=MARKUP)
    Toggle.objects.update(created_by="another")
    place_hold(SYSTEM, reason=MARKUP, tenant=MARKUP)
    packs = [request_pack(SYSTEM, tenant=MARKUP, **today()) for _ in range(2)]
    tasks.build_packs()
    browser.set_viewport_size({"width": 390, "height": 720})
    browser.emulate_media(color_scheme="dark")
    for path in [*PAGES, *(f"/packs/{pack.pk}" for pack in packs), "/audit"]:
        assert faults(browser, path) == []
        assert browser.locator("#planted").count() == 0
    assert browser.errors == []


def test_an_admin_shortens_retention_and_holds_data_back(signed_in):
    admin, days = signed_in("admin"), current_retention().days | {"events": 45}
    assert b"Give a reason for keeping less" in admin.post("/retention", days).content
    admin.post("/retention", days | {"why": "Cost"})
    assert current_retention().events == 45
    review = signed_in("approver").get("/approvals").context["reviews"][0]
    assert b"from 90 to 45 days: Cost" in admin.get(review.url).content
    hold = {"hold": "", "reason": "Dispute", "first_day": "2026-03-01", "last_day": "2026-03-02"}
    assert admin.post("/retention", hold | {"last_day": "March"}).status_code == 400
    [placed] = admin.post("/retention", hold, follow=True).context["holds"]
    assert str(placed) == "Every tenant, from 2026-03-01 00:00 UTC until 2026-03-03 00:00 UTC"
    release = f"/retention/holds/{placed.pk}/release"
    assert signed_in("auditor").post(release, {"reason": "Mine"}).status_code == 403
    admin.post(release, {"reason": "Settled"})
    assert ExceptionRecord.objects.count() == 2
    viewer = signed_in("viewer")
    assert {viewer.get(path).status_code for path in [*PAGES, "/audit/checkpoint"]} == {403}
