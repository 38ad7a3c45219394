"""Figures of an incident and its advice, as people read them."""

from typing import Any

from django import template

from frontend.templatetags.ui import OUTCOMES, duration, percent

register = template.Library()

SHARES = ("rate", "ratio", "saturation", "utilization", "utilisation", "usage")


@register.filter
def along(share: float) -> str:
    """A place on a bar, for an SVG attribute."""
    return f"{100 * share:.1f}%"


@register.filter
def rest(share: float) -> float:
    return 1 - share


@register.filter
def metric(reading: tuple[str, float]) -> dict[str, str]:
    """A unit is shown only where the metric's name gives it."""
    name, value = reading
    stem, _, unit = name.rpartition("_")
    if stem and unit == "ms":
        name, text = stem, f"{value / 1000:,.1f} s" if value >= 1000 else f"{value:.4g} ms"
    elif stem and unit == "seconds" and value >= 60:
        name, text = stem, duration(value)
    elif unit in SHARES and 0 <= value <= 1:
        text = percent(value) if value >= 0.1 else f"{100 * value:.2g}%"
    else:
        text = f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"
    return {"name": name.replace("_", " "), "value": text}


@register.filter
def tries(counts: dict[str, Any]) -> str:
    parts = {"worked": counts["success"], "temporary": counts["temporary"], "failed": counts["failed"]}
    return ", ".join(f"{count:,} {word}" for word, count in parts.items() if count)


@register.filter
def one_a_line(items: list[str] | str) -> str:
    return "\n".join(items or ())


@register.simple_tag
def outcome_choices() -> list[tuple[str, str]]:
    return [(outcome, text) for outcome, (_, _, text) in OUTCOMES.items() if outcome != "unknown"]
