import pytest

from tests.support.pipeline import run

TIME = "2026-03-02T10:15:04.745131201Z"


@pytest.mark.parametrize(
    ("path", "result", "decision", "reason"),
    [
        ("a/allow", True, "allow", ""),
        ("a/allow", "false", "deny", ""),
        ("a/allow", None, None, ""),
        ("/a/deny", True, "deny", ""),
        ("a/deny", [], "allow", ""),
        ("a/deny", ["no shell"], "deny", "no shell"),
        ("a", {"allow": False, "reason": "quota"}, "deny", "quota"),
        ("a", {"allow": True, "deny": [{"msg": "root"}]}, "deny", "root"),
    ],
)
def test_opa_results_become_decisions(path, result, decision, reason):
    record = {"timestamp": TIME, "path": path, "result": result, "input": {"tool": "sh"}}
    [event], _ = run([record], "opa")
    assert (event.decision, event.reason, event.tool) == (decision, reason, "sh")


def test_the_operator_names_further_rules_whose_true_means_deny():
    record = {"timestamp": TIME, "path": "agent/blocked", "result": True}
    [event], _ = run([record], "opa", opa_deny_rules=["data.agent.blocked"])
    assert event.decision == "deny"


def test_a_failed_evaluation_is_no_denial():
    [event], _ = run([{"timestamp": TIME, "result": False, "error": {"code": "eval"}}], "opa")
    assert event.decision is None


def test_the_caller_under_judgement_cannot_write_the_verdict_or_overrule_a_label():
    record = {
        "timestamp": TIME,
        "decision_id": "d-1",
        "result": False,
        "labels": {"tenant": "acme"},
        "bundles": {"main": {"revision": "7"}},
        "input": {"decision": "allow", "id": "mine", "tenant": "globex", "user": {"role": "ops"}},
    }
    [event], _ = run([record], "opa")
    assert (event.id, event.decision, event.tenant) == ("d-1", "deny", "acme")
    assert (event.role, event.policy) == ("ops", "main@7")


def test_a_console_log_behind_envoy_gives_egress_and_skips_other_lines():
    http = {"host": "example.org:443", "path": "/v1/items?page=2"}
    decision = {"msg": "Decision Log", "timestamp": TIME, "result": True}
    lines = [
        {"msg": "Sent response."},
        decision | {"input": {"attributes": {"request": {"http": http}}}},
    ]
    [event], rejected = run(lines, "opa")
    assert (event.type, event.destination, event.endpoint) == (
        "egress",
        "example.org:443",
        "/v1/items",
    )
    assert rejected == {}
