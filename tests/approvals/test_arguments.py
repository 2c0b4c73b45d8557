"""An action runs with exactly the arguments that were shown, or nobody is asked."""

from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Annotated

import pytest
from pydantic import AfterValidator, BaseModel, Field, SecretStr, computed_field, create_model

from signoff import Refused
from signoff.approvals.arguments import as_json, check_signable
from signoff.validation import validate_strictly


class Soft(BaseModel):
    id: int


class Hard(BaseModel):
    id: int


class Aliased(BaseModel):
    first: int = Field(alias="First")
    second: int = Field(validation_alias="Second")

    @computed_field
    def total(self) -> int:
        return self.first + self.second


def model_with(field):
    return create_model("Arguments", value=field)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        (Annotated[int, AfterValidator(lambda euros: euros * 100)], 5),
        ((bool, Field(False, exclude=True)), True),
        (SecretStr, "hunter2"),
        (list[Hard | Soft], [Soft(id=1)]),
        (float | None, float("inf")),
        (int, 2**70),
    ],
)
def test_what_would_not_run_as_shown_is_refused(field, value):
    with pytest.raises(Refused, match="cannot be signed"):
        check_signable(model_with(field), {"value": value})


@pytest.mark.parametrize(
    ("field", "value"),
    [
        (Annotated[str, AfterValidator(str.strip)], " text "),
        (tuple[date, Decimal, Path], (date(2027, 1, 2), Decimal("0.10"), Path("/a"))),
        (set[int], {1, 2}),
        (list[Hard | Soft], [Hard(id=1)]),
        (Aliased, {"First": 1, "Second": 2}),
    ],
)
def test_the_rest_comes_back_the_same(field, value):
    arguments = check_signable(model_with(field), {"value": value})
    assert validate_strictly(type(arguments), as_json(arguments)).value == arguments.value
