"""An embedded database with some of everything in it, and what the API answered from it."""

import json
import lzma
import os
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

from tests.alerting import alert, group
from tests.installation import ROOT, Installation
from tests.support import eventually, leak

DATABASE = Path(__file__).with_name("first-format.sqlite3.xz")
ANSWERS = Path(__file__).with_name("first-format.json.xz")
POSTMORTEM = ROOT / "tests/memory/reader/corpus/docs/sre.md"
LISTS = "incidents ledger sources services actions rules quarantine postmortems deliveries changes"


def use(api, agent):
    """Returns the addresses, under /api/, at which what it stored can be read."""

    def post(path, client=api, **body):
        return client.post(f"/api/{path}", json=body).raise_for_status().json()

    post("actions", name="drain", label="Drain the node", steps=["Cordon it", "Evict its pods"])
    post("changes", service="cart", version="v7")
    [alerted] = post("webhooks/alertmanager", **group(alert(service="cart")))["incidents"]
    note = post("memories", text="Checkout depends on the ledger service.")
    post("memories", agent, text="The cart cache is warm by nine.")
    postmortem = post("postmortems", text=POSTMORTEM.read_text(), name="outage.md")
    post(f"postmortems/{postmortem['id']}/accept")
    post("incidents", **leak("CART-1", description="Ça fuit: 在庫"))
    reads = [f"incidents/{alerted}/alerts", f"memories/{note['id']}", f"postmortems/{postmortem['id']}"]
    for key, action, outcome in (("CART-1", "restart", "failed"), ("INC-1042", "rollback", "success")):
        analysis = post(f"incidents/{key}/analyze")
        post(f"analyses/{analysis['id']}/reject", action="scale", reason="The pool is the limit.")
        decision = post(f"analyses/{analysis['id']}/approve", action=action, note="Agreed on the call.")
        post(f"decisions/{decision['id']}/outcome", outcome=outcome, why="Seen on the dashboard.")
        reads += [f"analyses/{analysis['id']}", f"decisions/{decision['id']}"]
    sources = api.get("/api/sources").json()["results"]
    poison = json.loads((ROOT / "fixtures/demo-poison.json").read_bytes())["name"]
    [source] = (source for source in sources if source["name"] == poison)
    post(f"sources/{source['id']}/retract", reason="It names the wrong fix.")
    reads += [
        f"analyses/{post(f'incidents/{alerted}/analyze?memory={mode}')['id']}" for mode in ("on", "off")
    ]
    return [*reads, *(f"{name}?limit=1000" for name in LISTS.split())]


def is_idle(database):
    """Apart from the jobs that recur."""
    busy = "SELECT 1 FROM causalops_job WHERE state = 'running' OR due_at < datetime('now', '+10 seconds')"
    return not database.execute(busy).fetchall()


def write_fixture(folder):
    with Installation(folder, DATABASE_URL="", REDIS_URL="", LOGNAME="ada") as made:
        api = made.up("--demo").api(workspace="demo")
        reads = use(api, made.api("agent", "demo", "bot"))
        with closing(sqlite3.connect(folder / "home/causalops.sqlite3")) as database:
            eventually(lambda: is_idle(database))
            answers = {path: api.get(f"/api/{path}").raise_for_status().json() for path in reads}
            database.execute("VACUUM INTO ?", [str(folder / "copy")])
        # The token opens nothing but a copy of this database.
        known = {"token": api.headers["Authorization"].split()[1], "answers": answers}
    for path, content in ((DATABASE, (folder / "copy").read_bytes()), (ANSWERS, json.dumps(known).encode())):
        if leaked := [place for place in (folder, ROOT, sys.prefix) if os.fsencode(place) in content]:
            sys.exit(f"{path.name} would hold the path {leaked[0]}.")
        path.write_bytes(lzma.compress(content))
        print(f"{path.relative_to(ROOT)}: {path.stat().st_size:,} bytes")
