"""The server and an import, each killed while it writes."""

import json

from tests.faults.load import Responder
from tests.support import leak

COUNT_INCIDENTS = "from incidents.models.incidents import Incident; print(Incident.objects.count())"


def test_it_loses_and_doubles_nothing_that_it_acknowledged_when_killed(installation):
    api = installation.up().api()

    with Responder(api) as responder:
        for _ in range(2):
            responder.wait_for_more()
            installation.server.kill()
            api.base_url = installation.up().url

    responder.check(installation)


def test_it_shows_nothing_of_a_killed_import_and_completes_it_next_time(installation):
    history = installation.folder / "history.jsonl"
    history.write_text("\n".join(json.dumps(leak(f"OLD-{n}", ("rollback", "success"))) for n in range(20)))
    die_before_publishing = (
        "import os; from incidents.importing import history; from django.core.management import call_command; "
        f"history.publish = lambda write: os.kill(os.getpid(), 9); call_command('import', {str(history)!r})"
    )

    installation.run("shell", "-v0", "-c", die_before_publishing, succeeds=False)

    assert installation.run("shell", "-v0", "-c", COUNT_INCIDENTS).stdout == "20\n"
    assert installation.run("export").stdout == ""
    assert "20 new" in installation.run("import", history).stdout
