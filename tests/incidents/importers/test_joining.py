import json
from unittest.mock import Mock

import pytest
from django.core.management import CommandError

from incidents.importers import related
from incidents.importers.items import import_items
from incidents.importers.joining import join_incidents, proposed_joins, separate_incident
from incidents.importers.tools import File, Options, find_exports
from incidents.records import find_incident, listed_incidents
from memory.models.store import Channel
from memory.store.revisions import Origin, head_revision
from tests.incidents.importers.exports import (
    PAGE_LINK,
    POSTMORTEM,
    at,
    page,
    pages,
    slack_files,
    ticket,
    zipped,
)
from tests.support import branch, command, leak

RESTARTED = "Restarted the basket pods, but the errors continued."
ROLLED_BACK = "Rolled back the release and the errors stopped."
DAY = 24 * 60


def keys(workspace):
    return sorted(listed_incidents(workspace).exclude(status="dismissed").values_list("key", flat=True))


def attempts(api, key):
    return [(one["action"], one["outcome"]) for one in api.get(f"/api/incidents/{key}")["interventions"]]


def retract(api, name):
    source = next(one for one in api.get("/api/sources")["results"] if one["name"] == name)
    api.post(f"/api/sources/{source['id']}/retract", {"reason": "wrong"}, 200)


@pytest.fixture
def tellings(save, tmp_path):
    return [
        save("pd.json", pages(page(notes=[RESTARTED]))),
        zipped(
            tmp_path / "slack.zip", slack_files(f"Paged: <{PAGE_LINK}>, ticket OPS-7", RESTARTED, ROLLED_BACK)
        ),
        save("jira.json", ticket("Baskets fail with 500s.")),
        save("review.md", POSTMORTEM),
    ]


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (3, 2, 1, 0), (2, 3, 0, 1)])
def test_it_makes_one_incident_of_four_tellings_in_any_order(tellings, order, api, workspace):
    for index in order:
        command("import", tellings[index])

    assert keys(workspace) == ["PD-QAAA1"]
    assert attempts(api, "PD-QAAA1") == [("restart", "failed"), ("rollback", "success")]
    analysis = api.analyze({"title": "BasketErrors", "service": "basket"})
    assert [told["incident"] for told in branch(analysis, "rollback")["evidence"]] == ["PD-QAAA1"]
    revision = head_revision(workspace)
    command("import", *tellings)
    assert head_revision(workspace) == revision


def test_it_takes_a_joined_record_out_with_its_source(save, api):
    command("import", save("pd.json", pages(page(notes=[RESTARTED]))), save("jira.json", ticket(PAGE_LINK)))
    assert api.get("/api/incidents/OPS-7")["merged_into"] == "PD-QAAA1"

    retract(api, "jira.json")

    assert attempts(api, "PD-QAAA1") == [("restart", "failed")]


def test_it_does_not_join_an_earlier_incident_that_is_only_mentioned(save, workspace):
    yesterday, last_month = page("QOLD1", minutes=-DAY), page("QOLD2", minutes=-30 * DAY)
    told = f"Like {yesterday['html_url']} and {last_month['html_url']}. Today's is {PAGE_LINK}"
    command("import", save("pd.json", pages(yesterday, last_month, page())), save("jira.json", ticket(told)))
    command("import", save("more.json", ticket("The same as OPS-7", key="OPS-8", minutes=200)))

    assert keys(workspace) == ["OPS-8", "PD-QAAA1", "PD-QOLD1", "PD-QOLD2"]
    assert find_incident(workspace, "OPS-7").merged_into.key == "PD-QAAA1"


def test_it_proposes_by_time_and_service_and_a_person_decides(save, api, actor, workspace):
    elsewhere = page("QMAIL", title="MailSlow", service={"summary": "mail"})
    files = save("pd.json", pages(page(), elsewhere)), save("jira.json", ticket("No link."))
    assert "may be one incident, by time and service: 1," in command("import", *files)
    first, second = (find_incident(workspace, key) for key in ("OPS-7", "PD-QAAA1"))
    assert [lead.key for lead in proposed_joins(first)] == ["PD-QAAA1"]

    join_incidents(first, second, actor=actor)
    assert attempts(api, "PD-QAAA1") == [("rollback", "success")]

    separate_incident(first, actor=actor)
    command("import", save("later.json", ticket(PAGE_LINK, minutes=21)))
    assert keys(workspace) == ["OPS-7", "PD-QAAA1", "PD-QMAIL"]
    assert (attempts(api, "PD-QAAA1"), attempts(api, "OPS-7")) == ([], [("rollback", "success")])


def test_it_joins_the_incident_that_came_by_webhook(save, api, workspace):
    data = {**page(lasted=None, html_url=""), "type": "incident"}
    event = {"id": "1", "event_type": "incident.triggered", "occurred_at": at(0), "data": data}
    api.post("/api/webhooks/pagerduty", {"event": event}, 202)
    [key] = keys(workspace)
    api.post(f"/api/incidents/{key}/interventions", {"action": "restart", "outcome": "temporary"})

    command("import", save("pd.json", pages(page(notes=[RESTARTED, ROLLED_BACK]))))

    assert keys(workspace) == [key]
    assert attempts(api, key) == [("restart", "temporary"), ("rollback", "success")]
    assert "alert_history" not in api.get(f"/api/incidents/{key}")


def test_it_updates_from_a_refreshed_export_of_any_name_and_never_from_an_older(save, api):
    command("import", save("pd.json", pages(page(lasted=None))))
    assert api.get("/api/incidents/PD-QAAA1")["status"] == "open"

    assert "1 changed" in command("import", save("pd (2).json", pages(page(notes=[ROLLED_BACK]))))
    assert "1 unchanged" in command("import", save("old.json", pages(page(lasted=None, urgency="low"))))
    command("import", save("no notes.json", pages(page(updated_at=at(90)))))

    assert api.get("/api/incidents/PD-QAAA1")["status"] == "resolved"
    assert attempts(api, "PD-QAAA1") == [("rollback", "success")]


def test_it_refuses_a_tools_record_whose_key_a_spreadsheet_holds(save):
    command("import", save("ours.jsonl", json.dumps(leak("OPS-7"))))

    with pytest.raises(CommandError, match=r"OPS-7 is already held by ours\.jsonl"):
        command("import", save("jira.json", ticket("Other words.")))


def test_it_stores_pulled_items_batch_by_batch(actor, workspace):
    def pull(content):
        [export], _ = find_exports([File.of("pulled.json", content.encode())], Options())
        return import_items(Origin(Channel.HISTORY, "pull:1", "Pulled"), export.read(Options()), actor=actor)

    assert len(pull(ticket(PAGE_LINK)).new) == 1
    assert pull(pages(page())).joined == 1
    assert pull(ticket(PAGE_LINK)).unchanged == 1
    assert keys(workspace) == ["PD-QAAA1"]


def test_it_carries_joined_and_unreviewed_records_to_another_workspace(tellings, save):
    command("import", *tellings)
    exported = command("export")
    assert json.loads(exported)["reviewed"] is False

    assert "1 unchanged" in command("import", save("export.jsonl", exported))
    command("import", save("export.jsonl", exported), "--workspace", "copy")
    assert json.loads(command("export", "--workspace", "copy")) == json.loads(exported)


def test_an_incidents_page_compares_only_that_incident_with_the_others(save, workspace, monkeypatch):
    storm = [page(f"Q{n}", minutes=n) for n in range(10)]
    tickets = [save(f"{n}.json", ticket("No link.", key=f"OPS-{n}")) for n in range(10)]
    command("import", save("pd.json", pages(*storm)), *tickets)
    read = Mock(wraps=related.terms)
    monkeypatch.setattr(related, "terms", read)

    proposed = proposed_joins(find_incident(workspace, "OPS-1"))

    assert [lead.key for lead in proposed] == ["PD-Q0", "PD-Q1", "PD-Q2"]
    assert read.call_count <= 2 * len(storm)
