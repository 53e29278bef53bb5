"""Rows that have been read, as the dense matrix that samplers and models get."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np

from harness.runtime.arrays import Floats, Ints
from harness.runtime.learned import Learned
from harness.runtime.schema import Rows


class Encoder(Protocol):
    """Makes some columns of the matrix."""

    @property
    def names(self) -> list[str]: ...

    def __call__(self, rows: Rows) -> Floats: ...


class Numbers(NamedTuple):
    """Columns as they are. Those in `coded` are categories, of which an unknown one is missing."""

    names: list[str]
    columns: list[int]
    coded: list[int]

    def __call__(self, rows: Rows) -> Floats:
        numbers = rows.X[:, self.columns]
        if self.coded:
            numbers[:, self.coded] = np.where(
                numbers[:, self.coded] < 0, np.nan, numbers[:, self.coded]
            )
        return numbers


class Blanks(NamedTuple):
    """1 where a value is missing."""

    names: list[str]
    columns: list[int]

    def __call__(self, rows: Rows) -> Floats:
        return np.isnan(rows.X[:, self.columns]).astype(float)


class Cycle(NamedTuple):
    """Where a date lies in its day, week or year, as a point on a circle."""

    names: list[str]
    column: int
    step: float  # seconds that count as one moment
    period: float  # seconds

    def __call__(self, rows: Rows) -> Floats:
        moments = rows.X[:, self.column] // self.step * self.step
        angles = 2 * np.pi * (moments % self.period) / self.period
        return np.column_stack([np.sin(angles), np.cos(angles)])


class Rates(NamedTuple):
    """What the training rows say of a category: each class's share in it, or how common it is."""

    names: list[str]
    column: int
    rates: Floats  # a row for each code, then for a missing and for an unknown category

    def __call__(self, rows: Rows) -> Floats:
        return self.rates[_codes(rows, self.column)]


class OneHot(NamedTuple):
    names: list[str]
    column: int
    places: Ints  # of each code's 1, then of a missing and an unknown category's. -1 is nowhere

    def __call__(self, rows: Rows) -> Floats:
        matrix = np.zeros((len(rows.X), len(self.names) + 1))
        matrix[np.arange(len(matrix)), self.places[_codes(rows, self.column)]] = 1
        return matrix[:, :-1]


class Text(NamedTuple):
    """Sentences as the TF-IDF of their words, cut down by each of the `summaries`."""

    names: list[str]
    column: int
    words: Any
    summaries: list[Any]

    def __call__(self, rows: Rows) -> Floats:
        words = self.words.transform(rows.texts[self.column])
        return np.hstack([summary.transform(words) for summary in self.summaries])


class WordScore(NamedTuple):
    """What a linear model makes of all the words of a sentence, for each class."""

    coefficients: Floats
    intercepts: Floats

    def transform(self, words: Any) -> Floats:
        return np.asarray(words @ self.coefficients + self.intercepts)


@dataclass(eq=False, repr=False)
class Preparation(Learned):
    """The matrix has the `scaled` encoders' columns, then the texts', then the one-hot blocks."""

    scaled: list[Encoder] = field(default_factory=list)
    fill: Floats | None = None  # what stands in for a missing value in each of their columns
    scaler: Any = None
    texts: list[Text] = field(default_factory=list)
    one_hot: list[OneHot] = field(default_factory=list)

    def transform(self, rows: Rows) -> Floats:
        unscaled: list[Encoder] = [*self.texts, *self.one_hot]
        parts = [encoder(rows) for encoder in unscaled]
        if self.scaled:
            parts.insert(0, self.scale(self.imputed([encoder(rows) for encoder in self.scaled])))
        return np.ascontiguousarray(np.hstack(parts))

    def imputed(self, parts: list[Floats]) -> Floats:
        # Memory order decides the last bit of a mean, and so which of two tied neighbours wins.
        # Mixed data is laid out as a ColumnTransformer gets it, numeric data as a plain array.
        numbers = np.asarray(np.hstack(parts), order="F" if self.one_hot else "C")
        if self.fill is not None:
            np.copyto(numbers, self.fill, where=np.isnan(numbers))
        return numbers

    def scale(self, numbers: Floats) -> Floats:
        if self.scaler is None:
            return numbers
        if type(self.scaler).__name__ == "StandardScaler":  # its checks take longer than one row
            return np.asarray((numbers - self.scaler.mean_) / self.scaler.scale_)
        return np.asarray(self.scaler.transform(numbers))

    def get_feature_names_out(self, _: Any = None) -> Any:
        encoders = *self.scaled, *self.texts, *self.one_hot
        return np.array([name for encoder in encoders for name in encoder.names], object)

    def __repr__(self) -> str:
        return f"Preparation({len(self.get_feature_names_out())} columns)"


@dataclass(eq=False, repr=False)
class Unprepared(Learned):
    """What a raw model gets: the rows as their user has them."""

    names: list[Any]

    def transform(self, rows: Rows) -> Any:
        return rows.frame

    def get_feature_names_out(self, _: Any = None) -> Any:
        return np.array(self.names, object)


def _codes(rows: Rows, column: int) -> Ints:
    codes = rows.X[:, column]
    return np.where(np.isnan(codes), -2, codes).astype(np.intp)
