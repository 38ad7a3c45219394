"""General knowledge: common failure mechanisms, and what each action usually does to them.

The figures are judgement, not measurement. They are all there is with memory off, and a weak prior with it on.
"""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Mechanism:
    cause: str
    chain: tuple[str, ...]
    prior: float
    # How much likelier it is just after a release.
    after_release: float
    # Comma-separated phrases. One clause must hold all of a phrase's words.
    strong_signs: str
    weak_signs: str
    # Chances of success and of temporary relief.
    remedies: dict[str, tuple[float, float]]


UNLISTED_REMEDY = (0.04, 0.05)
# The share of its chance that each keeps with no release on record. Not every change is reported.
RELEASE_REMEDIES = {"rollback": 0.55, "fix_forward": 0.65}
# The share of its chance that an action keeps under a condition in CAUTIONS.
CAUTIONED_SHARE = 0.4

MECHANISMS = (
    Mechanism(
        "faulty release",
        ("release", "defect in the new code", "errors"),
        0.13,
        7.0,
        "regression, stack trace, null pointer, exception, bad deploy, canary failing, panic",
        "5xx, 500, error, release, deploy, rollout, upgrade, crash loop, crashloopbackoff",
        {"rollback": (0.82, 0.03), "fix_forward": (0.55, 0.04), "restart": (0.05, 0.1)},
    ),
    Mechanism(
        "connection leak",
        ("connections not released", "pool exhausted", "requests fail"),
        0.04,
        4.0,
        "connection leak, connections climbing, connections growing, idle in transaction, descriptor leak",
        "connection saturation, pool exhausted, too many connections, connection pool, too many open files",
        {"rollback": (0.7, 0.04), "fix_forward": (0.55, 0.05), "restart": (0.1, 0.72), "scale": (0.05, 0.35)},
    ),
    Mechanism(
        "memory exhaustion",
        ("memory grows", "limit reached", "process killed"),
        0.06,
        2.0,
        "oom, oomkilled, out of memory, memory leak, code 137, exit 137, memory climbing, memory growing",
        "memory, heap, gc, evicted, restarting, killed",
        {
            "rollback": (0.55, 0.04),
            "config_change": (0.45, 0.2),
            "scale": (0.35, 0.35),
            "restart": (0.14, 0.62),
            "fix_forward": (0.4, 0.05),
            "free_resources": (0.25, 0.3),
        },
    ),
    Mechanism(
        "overload",
        ("demand rises", "capacity saturated", "requests queue"),
        0.11,
        0.7,
        "traffic spike, traffic surge, overload, high traffic, request rate high, ddos, "
        "flash sale, retry storm",
        "cpu, latency, slow, queue, backlog, lag, throttling, 429, 503, saturation, "
        "timeout, pending, capacity",
        {"scale": (0.7, 0.12), "shed_load": (0.55, 0.25), "restart": (0.05, 0.2), "do_nothing": (0.14, 0.05)},
    ),
    Mechanism(
        "runaway query or job",
        ("one workload takes a shared resource", "others wait", "timeouts"),
        0.06,
        0.7,
        "deadlock, lock wait, long running, batch job, runaway, blocked queries, slow "
        "query, backfill, mining",
        "lock, database, db, query, cron, connection saturation, too many connections",
        {
            "kill_workload": (0.72, 0.14),
            "restart": (0.18, 0.3),
            "failover": (0.22, 0.25),
            "scale": (0.12, 0.25),
        },
    ),
    Mechanism(
        "full disk or quota",
        ("usage grows", "limit reached", "writes fail"),
        0.05,
        0.6,
        "disk full, no space, disk pressure, enospc, inode, quota exceeded, volume full, "
        "disk usage, disk space",
        "disk, volume, storage, quota, read only",
        {
            "free_resources": (0.72, 0.18),
            "scale": (0.45, 0.15),
            "replace_node": (0.3, 0.3),
            "restart": (0.05, 0.2),
        },
    ),
    Mechanism(
        "expired or revoked credential",
        ("credential lapses", "peers refuse it", "requests fail"),
        0.04,
        0.6,
        "certificate expired, cert expired, x509, token expired, key revoked, invalid "
        "credentials, key expired",
        "certificate, tls, ssl, 401, 403, unauthorized, credential, handshake, secret, authentication",
        {"rotate_credentials": (0.82, 0.03), "config_change": (0.25, 0.03), "restart": (0.1, 0.03)},
    ),
    Mechanism(
        "bad configuration",
        ("setting changed", "service misbehaves"),
        0.1,
        1.5,
        "config change, configuration change, feature flag, misconfigured, flag enabled, "
        "nxdomain, firewall rule",
        "config, configuration, dns, ingress, routing, 404, permission, terraform, setting",
        {
            "config_change": (0.74, 0.05),
            "rollback": (0.5, 0.03),
            "fix_forward": (0.3, 0.04),
            "restart": (0.07, 0.1),
        },
    ),
    Mechanism(
        "unhealthy node",
        ("one machine degrades", "its workloads fail"),
        0.06,
        0.5,
        "node not ready, notready, single node, one node, one host, hardware, kernel, node unreachable",
        "node, host, packet loss, instance, unreachable",
        {
            "replace_node": (0.76, 0.06),
            "failover": (0.5, 0.08),
            "restart": (0.25, 0.25),
            "scale": (0.15, 0.15),
        },
    ),
    Mechanism(
        "failing dependency or zone",
        ("a dependency fails", "calls time out", "errors spread"),
        0.09,
        0.5,
        "third party, provider outage, zone outage, region outage, primary down, upstream down, vendor",
        "upstream, dependency, provider, zone, region, replica, replication, 502, 504, connection refused",
        {
            "failover": (0.62, 0.08),
            "do_nothing": (0.28, 0.04),
            "shed_load": (0.18, 0.3),
            "config_change": (0.2, 0.1),
        },
    ),
    Mechanism(
        "stuck process",
        ("process wedges", "work stops"),
        0.08,
        0.7,
        "stuck, hung, hanging, unresponsive, frozen, stale cache, wedged, zombie",
        "stale, health check, not responding, timeout",
        {
            "restart": (0.66, 0.2),
            "replace_node": (0.35, 0.12),
            "failover": (0.3, 0.1),
            "kill_workload": (0.3, 0.1),
        },
    ),
    Mechanism(
        "lost or corrupt data",
        ("data damaged", "reads fail or mislead"),
        0.025,
        1.2,
        "corrupt, corruption, data loss, accidentally deleted, missing rows, dropped "
        "table, checksum mismatch",
        "deleted, missing data, inconsistent",
        {"restore_data": (0.76, 0.04), "fix_forward": (0.25, 0.05), "rollback": (0.12, 0.04)},
    ),
    Mechanism(
        "incompatible schema change",
        ("migration", "code and schema disagree", "queries fail"),
        0.012,
        4.0,
        "schema migration, migration ran, database migration, unknown column, schema change",
        "migration, schema, column",
        {"fix_forward": (0.68, 0.05), "rollback": (0.2, 0.05), "restore_data": (0.3, 0.05)},
    ),
)

# An action, the names of a condition that often makes it go wrong, and why.
CAUTIONS = (
    (
        "rollback",
        "schema migration, database migration, db migration, schema change, migration ran",
        "The old code may not run on a migrated schema.",
    ),
)
