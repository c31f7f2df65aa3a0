"""The pulse cue's trained parameters: a linear SVM and its limit, kept as JSON."""

from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from models.weights import ModelError

SHIPPED = Path(__file__).with_name("pulse.json")
_LARGEST_BYTES = 100_000


class PulseParameters(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    format_version: Literal[1]
    trained_on: str
    weights: dict[str, float]  # by feature
    bias: float
    limit: float  # the score that a pass needs

    def score(self, features: dict[str, float]) -> float:
        return self.bias + sum(weight * features[name] for name, weight in self.weights.items())


@cache
def load(path: Path | None, features: tuple[str, ...]) -> PulseParameters:
    """The parameters in a file, or the shipped ones. They may weigh only the given features."""
    path = path or SHIPPED
    remedy = "Write it with `livegate train`."
    try:
        with path.open("rb") as file:
            parameters = PulseParameters.model_validate_json(file.read(_LARGEST_BYTES))
    except OSError as error:
        raise ModelError(f"{path}: {error.strerror}. {remedy}") from error
    except ValidationError as error:
        first = error.errors()[0]
        cause = ": ".join([*map(str, first["loc"]), first["msg"]])
        raise ModelError(f"{path}: not pulse parameters of this release ({cause})") from error
    if unknown := set(parameters.weights) - set(features):
        raise ModelError(f"{path}: no such feature: {', '.join(sorted(unknown))}. {remedy}")
    return parameters
