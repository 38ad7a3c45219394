"""Running an analysis again on exactly what it read."""

from dataclasses import dataclass
from typing import Any

from causalops import engine
from causalops.plain import to_data
from incidents.models.analyses import Analysis
from incidents.reasoning import recorded_advice, recorded_inputs

MAX_DIFFERENCES = 20


@dataclass(frozen=True)
class Difference:
    path: str
    recorded: Any
    replayed: Any


@dataclass(frozen=True)
class Replay:
    analysis: str
    identical: bool
    # Why it could not be reproduced; null when it was.
    reason: str | None
    memory_revision: int
    engine_version: str
    current_engine_version: str
    differences: tuple[Difference, ...] = ()


def replay(analysis: Analysis) -> Replay:
    """A newer engine that gives the very same answer has reproduced it."""
    try:
        recorded, inputs = to_data(recorded_advice(analysis)), recorded_inputs(analysis)
    except ValueError:
        return _result(analysis, f"{_what_changed(analysis)}, and its inputs can no longer be read.")
    differences = _differences(recorded, to_data(inputs.advice()), "")[:MAX_DIFFERENCES]
    if not differences:
        return _result(analysis, None)
    reason = f"{_what_changed(analysis)}, and the answer now differs, first at {differences[0].path}."
    return _result(analysis, reason, tuple(differences))


def _result(analysis: Analysis, reason: str | None, differences: tuple[Difference, ...] = ()) -> Replay:
    return Replay(
        analysis=str(analysis.pk),
        identical=reason is None,
        reason=reason,
        memory_revision=analysis.memory_revision,
        engine_version=analysis.engine_version,
        current_engine_version=engine.VERSION,
        differences=differences,
    )


def _what_changed(analysis: Analysis) -> str:
    if analysis.engine_version != engine.VERSION:
        return f"The engine has changed from version {analysis.engine_version} to {engine.VERSION}"
    return "The engine's version is the same, so stored data or a numerical library has changed"


def _differences(recorded: Any, replayed: Any, path: str) -> list[Difference]:
    if recorded == replayed:
        return []
    if isinstance(recorded, dict) and isinstance(replayed, dict):
        steps = [(f"{path}.{name}".lstrip("."), recorded[name], replayed.get(name)) for name in recorded]
    elif isinstance(recorded, list) and isinstance(replayed, list) and len(recorded) == len(replayed):
        steps = [(f"{path}[{at}]", *pair) for at, pair in enumerate(zip(recorded, replayed, strict=True))]
    else:
        return [Difference(path, recorded, replayed)]
    return [found for step, old, new in steps for found in _differences(old, new, step)]
