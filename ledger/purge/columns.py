"""Every column that can hold text, found from the models so that a new one cannot be forgotten."""

import json
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

from django.apps import apps
from django.db import models
from django.db.models.functions import Cast

from causalops.lib.batches import in_batches
from causalops.models.fields import CompressedJSONField
from causalops.models.workspaces import Owned, Workspace
from ledger.models.chain import LedgerEntry

BATCH_ROWS = 500

Column: TypeAlias = "models.Field[Any, Any]"
Values = dict[str, Any]


def searched_models() -> list[type[Owned]]:
    """An entry of the chain holds only fixed words, numbers and digests. Its text is in rows of its own."""
    return [model for model in apps.get_models() if issubclass(model, Owned) and model is not LedgerEntry]


def text_columns(model: type[Owned]) -> list[Column]:
    kinds = (models.CharField, models.TextField, models.JSONField, CompressedJSONField)
    return [column for column in model._meta.concrete_fields if isinstance(column, kinds)]


def rows_of(model: type[Owned], workspace: Workspace) -> models.QuerySet[Any]:
    return model._base_manager.filter(workspace=workspace)


def rows_holding(
    rows: models.QuerySet[Any], is_wanted: Callable[[str], bool]
) -> Iterator[tuple[Any, Values]]:
    """The id and text columns of each row that is wanted, going by all its text and JSON in lower case.

    The search is made here, since a database may log the statements that it is sent.
    """
    columns = text_columns(rows.model)
    selected = [
        column.name if isinstance(column, CompressedJSONField) else Cast(column.name, models.TextField())
        for column in columns
    ]
    for pk, *values in (
        in_batches(rows.order_by().values_list("pk", *selected), BATCH_ROWS) if columns else ()
    ):
        if is_wanted("\n".join(filter(None, map(_as_text, columns, values))).lower()):
            yield (
                pk,
                {column.name: _as_value(column, one) for column, one in zip(columns, values, strict=True)},
            )


def strings_in(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """Each string of a JSON value, with the key that it is under."""
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, dict):
        for name, item in value.items():
            yield from strings_in(item, name)
    elif isinstance(value, list):
        for item in value:
            yield from strings_in(item, key)


def _as_text(column: Column, selected: Any) -> str | None:
    return json.dumps(selected) if isinstance(column, CompressedJSONField) else selected


def _as_value(column: Column, selected: Any) -> Any:
    return json.loads(selected) if selected and isinstance(column, models.JSONField) else selected
