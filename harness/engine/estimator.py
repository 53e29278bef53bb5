"""One cell as a scikit-learn classifier, trained by the very code that evaluated it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from harness.data.dataset import Dataset, Floats, Ints
from harness.data.labels import encode_labels
from harness.data.schema import Encoder
from harness.engine.evaluate import Training, predict
from harness.errors import HarnessError
from harness.metrics import Prediction
from harness.spec.model import Cell, Setup, Threshold
from harness.techniques.build import Technique

Method = Callable[[Any, Any], Floats]


@dataclass(frozen=True, repr=False)
class Recipe:
    cell: Cell
    schema: dict[str, Any]
    classes: tuple[str, ...]
    setup: Setup
    resampler: Technique
    model: Technique
    threshold: Threshold

    def __repr__(self) -> str:
        return f"<{self.cell}>"


def _model_has(method: str) -> Callable[[Method], Method]:
    return available_if(lambda self: hasattr(self.recipe.model.parts[0].estimator, method))  # type: ignore[no-any-return]


class CellClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Takes raw rows, with labels as the data spells them or with 1 for the positive class.

    Once fitted, `model_` is the library's own model and `threshold_` the cut-off, if any.
    """

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe

    def fit(self, X: Any, y: Any) -> Self:
        recipe = self.recipe
        self.encoder_ = encoder = Encoder(recipe.schema, X)
        codes, rows = self._encode_labels(np.ravel(np.asarray(y))), np.arange(np.shape(X)[0])
        dataset = Dataset(
            recipe.cell.dataset, encoder.transform(X), encoder.n_numeric, codes, recipe.classes,
            rows, recipe.schema, encoder.units(X, codes), encoder.time(X),
        )  # fmt: skip
        with threadpool_limits(1):
            training = Training(dataset, rows[codes >= 0], recipe.setup)
            choice = training.choose(recipe.resampler, recipe.model)
            self.model_, self.preparation_ = training.fit(choice), training.preparation
            self.threshold_ = recipe.threshold.at
            if recipe.threshold.tune:
                self.threshold_ = training.tune_threshold(
                    recipe.resampler, recipe.model, recipe.threshold
                )
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        prediction = self._predict(X)
        if self.threshold_ is not None:
            prediction = prediction.at(self.threshold_)
        return np.asarray(self.classes_[np.argsort(self._codes)][prediction.labels])

    @_model_has("predict_proba")
    def predict_proba(self, X: Any) -> Floats:
        """A column for each of `classes_`."""
        chances: Any = self._predict(X).probabilities
        if chances.ndim == 1:
            chances = np.column_stack([1 - chances, chances])
        return np.asarray(chances[:, self._codes])

    @_model_has("decision_function")
    def decision_function(self, X: Any) -> Floats:
        """With two classes, larger for `classes_[1]`."""
        margins: Any = self._predict(X).margins
        if margins.ndim == 1:
            return np.asarray(margins if self._codes[1] == 1 else -margins)
        return np.asarray(margins[:, self._codes])

    def _predict(self, X: Any) -> Prediction:
        check_is_fitted(self)
        matrix = self.preparation_.transform(self.encoder_.transform(X))
        unknown = np.zeros(len(matrix), np.intp)
        with threadpool_limits(1):
            return predict(
                self.recipe.model.parts[0], self.model_, matrix, unknown, len(self._codes)
            )

    def _encode_labels(self, y: NDArray[Any]) -> Ints:
        """Also sets `classes_`, sorted as scikit-learn expects, and the code of each."""
        classes = self.recipe.classes
        codes = encode_labels(self.recipe.schema, classes, y)
        if codes is None and set(y.tolist()) <= set(range(len(classes))):
            codes = y.astype(np.intp)
        if codes is None or not set(range(len(classes))) <= set(codes.tolist()):
            raise HarnessError(
                f"y must hold each of the classes {', '.join(classes)}, and no other."
            )
        labels = y[[np.argmax(codes == code) for code in range(len(classes))]]
        self._codes = np.argsort(labels)
        self.classes_ = labels[self._codes]
        return codes
