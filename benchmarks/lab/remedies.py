"""What the responder does for each action. No remedy knows which fault it is up against."""

from collections.abc import Callable
from dataclasses import replace

from benchmarks.lab.shop import Shop
from benchmarks.lab.traffic import USUAL_PER_SECOND

# Stands for writing and building a patch.
PATCH_SECONDS = 3
LONG = "interval '2 seconds'"


def roll_back(shop: Shop) -> None:
    """Deploys the release before the running one. Migrations only run forwards."""
    position = [release.version for release in shop.releases].index(shop.running.version)
    earlier = shop.releases[max(position - 1, 0)]
    shop.deploy(replace(earlier, description=f"Roll back to {earlier.version}", migration=""))


def fix_forward(shop: Shop) -> None:
    """Releases the newest code without its bug, if it has one."""
    shop.supervisor.pause(PATCH_SECONDS)
    version = shop.next_version()
    shop.release(
        replace(shop.releases[-1], version=version, description="Hotfix", leak_every=0, migration="")
    )


def restart(shop: Shop) -> None:
    shop.run_instances(shop.running, len(shop.traffic.ports))


def scale(shop: Shop) -> None:
    shop.add_instances(2)


def shed_load(shop: Shop) -> None:
    shop.traffic.limit_per_second = 1.5 * USUAL_PER_SECOND


def raise_connection_limit(shop: Shop) -> None:
    shop.database.allow_connections(shop.database.connection_limit * 3 // 2)


def end_idle_sessions(shop: Shop) -> None:
    shop.database.end_sessions(f"starts_with(state, 'idle') AND state_change < now() - {LONG}")


def stop_long_work(shop: Shop) -> None:
    shop.stop_jobs(shop.database.end_sessions(f"xact_start < now() - {LONG}"))


# The shop has no standby, backup or credential to turn to, so the other actions cannot be carried out.
REMEDIES: dict[str, Callable[[Shop], None]] = {
    "rollback": roll_back,
    "fix_forward": fix_forward,
    "restart": restart,
    "replace_node": restart,
    "scale": scale,
    "shed_load": shed_load,
    "config_change": raise_connection_limit,
    "free_resources": end_idle_sessions,
    "kill_workload": stop_long_work,
    "do_nothing": lambda shop: None,
}
