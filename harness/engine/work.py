"""What the coordinator asks of workers, and what it gets back. All of it is plain data."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from harness.metrics import Prediction

if TYPE_CHECKING:
    from harness.data.dataset import Fold
    from harness.spec.model import Setup, Threshold

Status = Literal["ok", "skipped", "failed"]


class Job(NamedTuple):
    """One fit or, with a `threshold`, the tuning of that threshold."""

    key: str
    resampler: str  # keys of `Task.techniques`
    model: str
    threshold: "Threshold | None" = None
    sketch: bool = False  # also keep a small picture of the rows, for the report


@dataclass(frozen=True)
class Task:
    """Jobs of one fold that share work, in the order that shares the most."""

    dataset: str
    fold_key: str
    fold: "Fold"
    setup: "Setup"
    jobs: tuple[Job, ...]
    techniques: dict[str, bytes]  # pickled, so that only the process that fits imports them
    versions: dict[str, str | None]  # what the keys promise of the worker's libraries
    sources: dict[str, str]  # and of its copy of the user's modules
    session: str  # a worker that has loaded one session's user code serves no other


@dataclass(frozen=True)
class Outcome:
    key: str
    status: Status
    reason: str = ""
    facts: dict[str, Any] = field(default_factory=dict)  # JSON
    arrays: dict[str, NDArray[Any]] = field(default_factory=dict)

    @classmethod
    def of_fit(
        cls, key: str, prediction: Prediction, facts: dict[str, Any], pictures: dict[str, Any]
    ) -> "Outcome":
        small = np.min_scalar_type(prediction.n_classes)
        arrays = {
            "truth": prediction.truth.astype(small),
            "labels": prediction.labels.astype(small),
            "probabilities": prediction.probabilities,
            "margins": prediction.margins,
        }
        facts = facts | {"n_classes": prediction.n_classes, "precision": prediction.precision}
        return cls(
            key, "ok", "", facts, {k: v for k, v in arrays.items() if v is not None} | pictures
        )

    def prediction(self) -> Prediction:
        return Prediction(
            self.arrays["truth"].astype(np.intp),
            self.arrays["labels"].astype(np.intp),
            self.arrays.get("probabilities"),
            self.arrays.get("margins"),
            self.facts["n_classes"],
            self.facts["precision"],
        )
