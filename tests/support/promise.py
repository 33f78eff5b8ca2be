"""What each released version stored, as kept in tests/promise/."""

import json
import zipfile
from pathlib import Path

from sandwatch.tokens import spelled

ROOT = Path(__file__).parents[1] / "promise"
VERSIONS = sorted(path.parent.name for path in ROOT.glob("*/facts.json"))


def plain_key(name):
    return f"TEST KEY, NO SECRET: {name}".encode().ljust(32, b".")


def plain_token(kind, root_hash, holder_tag=""):
    return spelled(kind, "TestTokenNoSecret".ljust(40, "0"), root_hash)


class Stored:
    def __init__(self, version):
        self.folder = ROOT / version
        self.facts = json.loads((self.folder / "facts.json").read_text())
        self.backup = self.folder / "backup.zip"

    def token(self, kind):
        return plain_token(kind, self.facts["root_hash"])

    def unpack(self, name, folder):
        with zipfile.ZipFile(self.folder / f"{name}.zip") as archive:
            archive.extractall(folder)
        return folder

    def check_served_by(self, install):
        """Through the API, with the stored token. Tenant `acme` may have had events since."""
        install.use_token(self.token("user"))
        facts, year = self.facts, {"from": self.facts["from"], "to": self.facts["to"]}
        events = {event["id"]: event for event in install.all("events", tenant="globex")}
        assert {name: event.get("excerpt", "") for name, event in events.items()} == facts["events"]
        groups = install.api("GET", "events/totals", params=year | {"tenant": "globex"})["results"]
        assert sum(group["events"] for group in groups) == facts["counted"] > len(events)
        assert [toggle["target"] for toggle in install.all("toggles")] == ["fetch"]
        assert [fleet["version"] for fleet in install.all("fleets")] == ["support@1"]
        assert set(facts["alerts"]) <= {alert["title"] for alert in install.all("alerts")}
