"""When an approval is refused."""

from tests.support import leak


def test_it_refuses_an_approval_until_a_dismissed_incident_is_reopened(api):
    analysis = api.analyze(leak("INC-1"))
    api.post("/api/incidents/INC-1/dismiss", status=200)
    assert api.approve(analysis, "rollback", 409)["reason"] == "dismissed"

    api.post("/api/incidents/INC-1/reopen", status=200)
    assert api.approve(analysis, "rollback")["awaiting_outcome"]


def test_it_wants_every_waiting_decision_named(api):
    analysis = api.analyze(leak("INC-1"))
    first = api.approve(analysis, "rollback")["id"]
    second = api.approve(analysis, "scale", alongside=first)["id"]
    analysis = api.analyze("INC-1")

    refusal = api.approve(analysis, "restart", 409, alongside=second)

    assert (refusal["decision"], refusal["decisions"]) == (first, [first, second])
    assert "ada approved rollback, and ada approved scale" in refusal["detail"]
    assert api.approve(analysis, "restart", alongside=refusal["decisions"])["awaiting_outcome"]
