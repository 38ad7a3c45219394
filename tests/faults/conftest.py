from contextlib import contextmanager
from itertools import count

import psycopg
import pytest

from tests.installation import Installation
from tests.servers import Postgres, Redis
from tests.support import eventually

GATES = count(1)
WAIT_AT_THE_GATE = """
    CREATE OR REPLACE FUNCTION wait_at_the_gate() RETURNS trigger LANGUAGE plpgsql
    AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(TG_ARGV[0]::int); RETURN NULL; END'
"""


class Cluster(Installation):
    """A server without a worker, on a PostgreSQL and a Redis of its own, logging JSON."""

    def __init__(self, folder, postgres, redis):
        super().__init__(
            folder,
            DATABASE_URL=postgres.url,
            REDIS_URL=redis.url,
            CAUSALOPS_RATE_LIMIT="100000",
            CAUSALOPS_LOG_FORMAT="json",
        )
        self.postgres, self.redis = postgres, redis

    def sql(self, statement, *values):
        with psycopg.connect(self.postgres.url, autocommit=True) as connection:
            cursor = connection.execute(statement, values or None)
            return cursor.fetchall() if cursor.description else None

    def analyses_made_unasked(self, key):
        """A worker makes one for each new incident."""
        made = "SELECT 1 FROM incidents_analysis WHERE incident_id = %s AND requested_by = 'CausalOps'"
        return len(self.sql(made, self.incident_id(key)))

    def incident_id(self, key):
        return self.sql("SELECT id FROM incidents_incident WHERE key = %s", key)[0][0]

    def storing_analysis_of(self, key):
        return "INSERT ON incidents_analysis", f"NEW.incident_id = {self.incident_id(key)}"

    def end_leases(self):
        """In place of waiting the minute."""
        self.sql("UPDATE causalops_job SET due_at = now() WHERE state = 'running'")

    @contextmanager
    def pausing(self, event, when="true"):
        """Holds whoever makes that write inside its transaction. Gives a function that waits until someone is held."""
        number = next(GATES)
        self.sql(WAIT_AT_THE_GATE)
        self.sql(
            f"CREATE OR REPLACE TRIGGER pause AFTER {event} FOR EACH ROW WHEN ({when}) "
            f"EXECUTE FUNCTION wait_at_the_gate({number})"
        )
        held = f"SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND objid = {number} AND NOT granted"
        with psycopg.connect(self.postgres.url, autocommit=True) as gate:
            gate.execute("SELECT pg_advisory_lock(%s)", [number])
            yield lambda: eventually(lambda: self.sql(held))


@pytest.fixture
def cluster(tmp_path):
    with Postgres() as postgres, Redis() as redis, Cluster(tmp_path, postgres, redis) as running:
        yield running.up("--no-worker")
