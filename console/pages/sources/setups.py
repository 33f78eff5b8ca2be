"""How to connect each emitter. The snippets are in templates/pages/sources/setups/."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from console.pages.access import page
from trust.actors import Actor, Right
from trust.errors import NotFound


@dataclass(frozen=True)
class Setup:
    title: str
    brings: str
    # For an emitter that only writes a log, which has to be shipped: where that usually is.
    log: str = ""


SETUPS = {
    "native": Setup("Your own runner", "Native events, as JSON or CSV"),
    "otlp": Setup("OpenTelemetry", "GenAI and MCP tool spans, and logs"),
    "claude-code": Setup("Claude Code", "Tool decisions and results"),
    "codex": Setup("Codex", "Tool and network decisions"),
    "gemini-cli": Setup("Gemini CLI", "Tool calls and their decisions"),
    "opa": Setup("Open Policy Agent", "Decision logs"),
    "ocsf": Setup(
        "NVIDIA OpenShell", "OCSF network and process events", "/var/log/openshell-ocsf.*"
    ),
    "falco": Setup("Falco", "Detections"),
    "hubble": Setup("Cilium Hubble", "Flows and policy drops", "/var/run/cilium/hubble/events.log"),
    "tetragon": Setup(
        "Tetragon", "Processes and enforcement", "/var/run/cilium/tetragon/tetragon.log"
    ),
    "smokescreen": Setup("Smokescreen", "Proxy decisions and bytes", "/var/log/smokescreen.log"),
    "envoy": Setup("Envoy and Istio", "Access logs and denials", "/var/log/envoy/access.log"),
    "squid": Setup("Squid", "The native access log", "/var/log/squid/access.log"),
    "auditd": Setup("Linux audit", "seccomp, AppArmor and SELinux", "/var/log/audit/audit.log"),
}


@page()
def setup(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    actor.require(Right.VIEW)
    if name not in SETUPS:
        raise NotFound("There is no such emitter.")
    context = {
        "name": name,
        "setup": SETUPS[name],
        "snippet": f"pages/sources/setups/{name}.html",
        "console": urlsplit(settings.PUBLIC_URL),
    }
    return render(request, "pages/sources/setup.html", context)
