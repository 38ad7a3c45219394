"""The faults. The first three exhaust the database's connections; the last two make requests queue."""

from collections.abc import Callable
from dataclasses import replace
from random import Random

from benchmarks.lab.shop import Release, Shop
from benchmarks.lab.traffic import USUAL_PER_SECOND

# Any release may carry any of these, so its words give nothing away.
FEATURES = ("Add gift wrapping", "Show delivery dates", "Accept vouchers", "Save baskets", "Round prices")


def leaky_release(shop: Shop, chance: Random) -> None:
    shop.release(_leaky(shop, chance))


def migrating_release(shop: Shop, chance: Random) -> None:
    """It leaks too, and renames a column that the release before it reads."""
    rename = "ALTER TABLE products RENAME stock TO on_hand"
    shop.release(replace(_leaky(shop, chance), stock_column="on_hand", migration=rename))


def batch_job(shop: Shop, chance: Random) -> None:
    shop.start_job("export")


def overload(shop: Shop, chance: Random) -> None:
    shop.traffic.per_second = USUAL_PER_SECOND * chance.uniform(3, 4)


def stuck_lock(shop: Shop, chance: Random) -> None:
    shop.start_job("stocktake")


def _leaky(shop: Shop, chance: Random) -> Release:
    return Release(shop.next_version(), chance.choice(FEATURES), leak_every=chance.choice((3, 4)))


FAULTS: dict[str, Callable[[Shop, Random], None]] = {
    "leak": leaky_release,
    "migration": migrating_release,
    "batch": batch_job,
    "overload": overload,
    "lock": stuck_lock,
}
