"""Which columns a model's scores depend on, read from its stored predictions.

A small tree model learns to imitate the scores from the columns. That needs no refit, serves any
model or blend, and gives a column no credit for what another one already tells.
"""

import numpy as np

from harness.analysis.uncertainty import Estimate, blocks_of, ratios
from harness.data.dataset import Dataset
from harness.runtime.arrays import Floats, Ints
from harness.runtime.prediction import Prediction, of_class

_MOST_ROWS, _MOST_VALUES, _MOST_COLUMNS = 2000, 400_000, 100
_ROUNDS = 40
_IMITATOR = {
    "learning_rate": 0.2,
    "num_leaves": 15,
    "min_data_in_leaf": 10,
    "max_bin": 63,
    "num_threads": 1,
    "force_col_wise": True,
    "verbose": -1,
}


def importance(dataset: Dataset, prediction: Prediction) -> dict[str, Estimate]:
    """The leading columns' shares of the variation in the rare class's score, largest first."""
    try:
        import lightgbm
    except (ImportError, OSError):  # no OpenMP runtime; a run of other models must still end well
        return {}
    if (scores := prediction.scores) is None or not dataset.X.shape[1]:
        return {}
    scores = of_class(scores, int(np.bincount(dataset.y).argmin()))
    if prediction.probabilities is not None:
        scores = np.sqrt(scores.clip(min=0))  # or the few high scores would be all that counts
    most = min(_MOST_ROWS, max(_MOST_VALUES // dataset.X.shape[1], 500))
    some = np.unique(
        np.append(
            np.argsort(-scores)[: most // 4],
            np.linspace(0, len(scores) - 1, most * 3 // 4, dtype=int),
        )
    )
    X, owners = _with_words(dataset, dataset.X[prediction.rows[some]])
    coded = range(dataset.n_numeric, dataset.X.shape[1] - len(dataset.texts))
    rows = lightgbm.Dataset(X, scores[some], categorical_feature=list(coded))
    parts = lightgbm.train(_IMITATOR, rows, _ROUNDS).predict(X, pred_contrib=True, num_threads=1)
    parts = np.asarray(parts)[:, :-1]
    total = parts.sum(axis=1)
    # The columns' covariances with the imitated score add up to its variance.
    blocks = blocks_of([prediction])[prediction.rows[some]]
    sums = np.zeros((blocks.max() + 1, owners.max() + 1))
    np.add.at(sums, (blocks[:, None], owners), parts * (total - total.mean())[:, None])
    if not sums.sum() > 0:  # the scores do not vary
        return {}
    leading = np.argsort(-sums.sum(axis=0), kind="stable")[:_MOST_COLUMNS]
    shares = np.column_stack(ratios(sums[:, leading], sums.sum(axis=1, keepdims=True)))
    names = (dataset.schema.features[at].name for at in leading)
    return dict(zip(names, map(Estimate._make, shares.clip(0, 1).round(3).tolist()), strict=True))


def _with_words(dataset: Dataset, X: Floats) -> tuple[Floats, Ints]:
    """The rows with each text as the numbers that models get, and each number's own column."""
    from harness.fitting.text import learn_text  # scikit-learn is slow to import

    blocks = [X[:, [at]] for at in range(X.shape[1])]
    for at, sentences in dataset.sentences(X).items():
        words = learn_text(sentences, seed=0)
        blocks[at] = words.transform(sentences) if words else np.zeros((len(X), 1))
    return np.hstack(blocks), np.repeat(np.arange(len(blocks)), [b.shape[1] for b in blocks])
