"""Three whole jobs in a browser, on one demo, as the guides in docs/ tell them."""

from playwright.sync_api import expect

from tests.support.install import Install, sign_in_link


def test_responding_reviewing_and_auditing(page, install, tmp_path):
    page.set_default_timeout(60_000)
    page.goto(sign_in_link(install.up("--demo")))
    act_as(page, "responder")
    contain_what_started_by_itself(page)
    alert = undo_a_bad_deploy(page)
    ratify_the_undo(page)
    close_the_incident(page, alert)
    tighten_a_gate(page)
    audit_the_quarter(page, tmp_path / "auditor")
    install.stop()
    assert install.log.read_text().splitlines()[3:] == ["Sandwatch has stopped."]


def contain_what_started_by_itself(page):
    link(page, "Alerts").click()
    link(page, "shell by role analyst").click()
    button(page, "Disable shell").click()
    expect(page.get_by_text("12 of 12 runners confirmed")).to_be_visible()
    link(page, "Start an incident").click()
    expect(page.locator("#incident-deny_rate")).to_contain_text("Stopped")


def undo_a_bad_deploy(page):
    row = page.locator("#incident-bad_deploy")
    button(row, "Start").click()
    link(row, "Open alert").click()
    expect(page.locator("#cause")).to_contain_text("agents@3 would have allowed these")
    expect(button(page, "Block packages.example")).to_have_count(0)
    button(page, "Undo deploy").click()
    expect(page.locator("#rollback")).to_contain_text("12 of 12 runners confirmed")
    expect(page.locator(".facts").first).to_contain_text("demo-responder")
    alert = page.url
    link(page, "Start an incident").click()
    expect(row).to_contain_text("Winding down")
    return alert


def ratify_the_undo(page):
    link(page, "Approvals").click()
    link(page, "registry.packages.example").click()
    expect(button(page, "Ratify")).to_have_count(0)
    act_as(page, "approver")
    page.locator("[name=note]").fill("Builds need the registry.")
    button(page, "Ratify").click()
    expect(page.locator("main")).to_contain_text("Builds need the registry.")


def close_the_incident(page, alert):
    act_as(page, "responder")
    page.goto(alert)
    button(page, "Resolve").click()
    button(page.locator("dialog[open]"), "Resolve").click()
    expect(page.locator("#incident .head")).to_contain_text("True incident")


def tighten_a_gate(page):
    link(page, "Reviews").click()
    link(page, "Week of").click()
    expect(page.locator("#gates")).to_contain_text("Target missed")
    link(page, "went unused").click()
    expect(page.locator("#unused")).to_contain_text("Tool python for role visitor")
    button(page, "Pick a gate").click()
    page.get_by_label("What will be tightened").fill("Take python away from visitors")
    button(page, "Pick this gate").click()
    button(page, "Sign off").click()
    button(page, "Sign off as demo-responder").click()
    expect(page.locator(".review-head .badge")).to_have_text("Signed")
    expect(page.locator("#gate")).to_contain_text("Unused grants: at most 0")

    link(page, "Edit the bundle").click()
    page.get_by_role("link", name="Edit", exact=True).click()
    source = page.locator("#source")
    source.fill(source.input_value().replace("      visitor: [/v1/chat]\n", ""))
    expect(page.locator("#verdict")).to_contain_text("visitor loses python")
    page.get_by_label("Changelog").fill("Take python away from visitors")
    button(page, "Save and review").click()
    button(page, "Deploy to default").click()
    expect(page.get_by_text("12 of 12 runners confirmed")).to_be_visible()


def audit_the_quarter(page, folder):
    folder.mkdir()
    act_as(page, "auditor")
    link(page, "Audit log").click()
    expect(page.get_by_text("went on as demo-auditor")).to_be_visible()
    link(page, "Keys and checkpoints").click()
    key, checkpoint = (download(page, f"Download {each}", folder) for each in ("key", "checkpoint"))
    link(page, "Packs").click()
    button(page, "New pack").click()
    button(page.get_by_role("group", name="Quarter"), "Q").click()
    page.get_by_label("Include every event").check()
    button(page, "Export").click()
    pack = download(page, "Download,", folder)

    elsewhere = Install(folder)
    elsewhere.run("verify", pack, "--key", key, "--checkpoint", checkpoint)
    assert not elsewhere.data.exists()
    other_key = folder / "other.pem"
    other_key.write_text(elsewhere.run("audit", "key"))
    assert elsewhere.attempt("verify", pack, "--key", other_key).returncode == 1


def act_as(page, role):
    button(page, f"Act as {role}").click()
    expect(page.get_by_text(f"You are now demo-{role}")).to_be_visible()


def download(page, name, folder):
    with page.expect_download() as fetched:
        link(page, name).click()
    fetched.value.save_as(path := folder / fetched.value.suggested_filename)
    return path


def link(within, name):
    return within.get_by_role("link", name=name).first


def button(within, name):
    return within.get_by_role("button", name=name).first
