"""The field types of everything that comes in. Parsing is where text is redacted and limits apply."""

import re
from datetime import UTC, datetime
from functools import lru_cache
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    model_validator,
)

from causalops.lib.errors import InvalidInputError
from causalops.lib.redaction import REDACTED, clean_text

MAX_LABEL_CHARACTERS = 500
MAX_LINK_CHARACTERS = 8_000
MAX_TEXT_CHARACTERS = 100_000
MAX_LIST_ITEMS = 200
MAX_NESTING = 100
MAX_DURATION_SECONDS = 366 * 86_400
YEARS = range(1970, 2201)


def _refuse_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number, not true or false")
    return value


def _in_utc(moment: datetime) -> datetime:
    if moment.year not in YEARS:
        raise ValueError(f"the year should be between {YEARS[0]} and {YEARS[-1]}")
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def _refuse_bare_number(value: Any) -> Any:
    # pydantic would read 20260803 as seconds since 1970.
    if isinstance(value, int | float) or (isinstance(value, str) and re.fullmatch(r"[-+]?[\d.]*", value)):
        raise ValueError("should be an ISO 8601 time, such as 2026-08-03T14:02:00Z")
    return value


# A history repeats the same few labels many thousands of times.
@lru_cache(maxsize=10_000)
def _one_line(text: str) -> str:
    return _cut(clean_text(" ".join(text.split())).strip(), MAX_LABEL_CHARACTERS)


def _cut(text: str, limit: int) -> str:
    """Redacting can lengthen a text, and what was accepted once must be accepted again."""
    while len(text) > limit:
        # A cut through "[redacted]" would leave what looks like a secret, so it falls between words.
        text = clean_text(text[: limit + 1].rsplit(maxsplit=1)[0][: limit - len(REDACTED)].rstrip())
    return text


def Cleaned(limit: int) -> AfterValidator:  # noqa: N802
    return AfterValidator(lambda text: _cut(clean_text(text).strip(), limit))


def _not_blank(text: str) -> str:
    if not text:
        raise ValueError("should not be blank")
    return text


def _web_address(text: str) -> str:
    # Any other scheme could run a script when the link is clicked.
    if text and not re.fullmatch(r"https?://\S+", text, re.IGNORECASE):
        raise ValueError("should be a link that starts with http:// or https://")
    return text


def _without_blanks(items: list[str]) -> list[str]:
    return list(dict.fromkeys(item for item in items if item))


Label = Annotated[str, StringConstraints(max_length=MAX_LABEL_CHARACTERS), AfterValidator(_one_line)]
Text = Annotated[str, StringConstraints(max_length=MAX_TEXT_CHARACTERS), Cleaned(MAX_TEXT_CHARACTERS)]
Link = Annotated[
    str,
    StringConstraints(max_length=MAX_LINK_CHARACTERS),
    Cleaned(MAX_LINK_CHARACTERS),
    AfterValidator(_web_address),
]
NotBlank = AfterValidator(_not_blank)
Labels = Annotated[list[Label], Field(max_length=MAX_LIST_ITEMS), AfterValidator(_without_blanks)]
Number = Annotated[float, Field(allow_inf_nan=False, ge=-1e30, le=1e30), BeforeValidator(_refuse_boolean)]
Seconds = Annotated[float, Field(ge=0, le=MAX_DURATION_SECONDS), BeforeValidator(_refuse_boolean)]
Share = Annotated[float, Field(ge=0, le=1), BeforeValidator(_refuse_boolean)]
Time = Annotated[datetime, BeforeValidator(_refuse_bare_number), AfterValidator(_in_utc)]


class Shape(BaseModel):
    """Input in which null means "not given"."""

    # A command uses few of the shapes that it loads.
    model_config = ConfigDict(str_strip_whitespace=True, coerce_numbers_to_str=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, data: Any) -> Any:
        if isinstance(data, dict):
            return {name: value for name, value in data.items() if value is not None}
        return data


def check_nesting(data: Any, *, field: str = "") -> None:
    """Whatever then walks or prints JSON that passed is far from Python's limit on recursion."""
    level = [data]
    for _ in range(MAX_NESTING + 1):
        holders = [found for found in level if isinstance(found, (dict, list))]
        if not holders:
            return
        level = [item for held in holders for item in (held.values() if isinstance(held, dict) else held)]
    raise InvalidInputError(f"is nested too deeply: the limit is {MAX_NESTING} levels", field=field)


S = TypeVar("S", bound=BaseModel)


def parse(shape: type[S], data: Any, *, place: str = "") -> S:
    """Raises an error that names the first bad field, as in `interventions[0].outcome`."""
    try:
        return shape.model_validate(data)
    except ValidationError as error:
        raise first_problem(error, place=place) from None


def first_problem(error: ValidationError, *, place: str = "") -> InvalidInputError:
    first = error.errors(include_url=False)[0]
    # pydantic puts the branch of a union that it tried among the fields, as in "outcome.literal['']".
    branch = r"(?:literal|(?:str-|int-)?enum|function-\w+|list|dict|tuple)\[.*\]|constrained-\w+"
    steps = (step for step in first["loc"] if not re.fullmatch(branch, str(step)))
    path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps)
    problem = {"missing": "is required", "model_type": "should be a JSON object"}.get(
        first["type"], re.sub(r"^(Value error,|Input|String|List) ", "", first["msg"])
    )
    return InvalidInputError(problem, field=clean_text(path.lstrip(".")), place=place)
