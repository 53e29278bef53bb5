"""A worker's side of a task: each job in turn becomes an outcome."""

import pickle
import random
from collections.abc import Callable
from time import perf_counter
from typing import Any

import numpy as np
import sklearn

from harness.data.dataset import Dataset
from harness.engine import sketch
from harness.engine.evaluate import Evaluation, Phase
from harness.engine.work import Job, Outcome, Task
from harness.errors import HarnessError, NotApplicable
from harness.techniques.build import Technique
from harness.techniques.provenance import differences


class Performer:
    """Keeps the dataset, the fold and the techniques from one task to the next."""

    dataset: Dataset

    def __init__(self, send: Callable[[Phase | Outcome], None]) -> None:
        self._send = send
        self._techniques: dict[str, Technique] = {}
        self._fold: tuple[str, Evaluation] | None = None

    def perform(self, task: Task) -> None:
        self._seed, self._phase = task.setup.seed, ""
        if new := task.techniques.keys() - self._techniques.keys():
            self._load(task, new)
        for job in task.jobs:
            try:
                outcome = self._outcome(job, self._evaluation(task))
            except NotApplicable as reason:
                outcome = Outcome(job.key, "skipped", str(reason))
            except (Exception, SystemExit) as error:
                message = " ".join(str(error).split())[:500]
                outcome = Outcome(job.key, "failed", f"{type(error).__name__}: {message}")
            self._send(outcome)

    def _load(self, task: Task, keys: set[str]) -> None:
        try:
            self._techniques |= {key: pickle.loads(task.techniques[key]) for key in keys}
        except Exception as error:
            raise HarnessError(
                f"a worker cannot import a class that the spec uses ({error}). "
                "Install its module on every worker."
            ) from error
        if different := differences(task.versions, task.sources):
            raise HarnessError(f"a worker runs other code than the coordinator: {different}.")

    def _evaluation(self, task: Task) -> Evaluation:
        if self._fold is None or self._fold[0] != task.fold_key:
            self._fold = None  # frees the last fold's matrices first
            evaluation = Evaluation(self.dataset, task.fold, task.setup, self._begin)
            self._fold = task.fold_key, evaluation
        return self._fold[1]

    def _begin(self, phase: Phase) -> None:
        # For classes that draw from the global generators and have no random_state.
        random.seed(self._seed)
        np.random.seed(self._seed)
        # After an outcome, the supervisor's clock and its last phase already stand for this fit.
        if not phase == self._phase == "fit":
            self._send(phase)
        self._phase = phase

    def _outcome(self, job: Job, evaluation: Evaluation) -> Outcome:
        resampler, model = self._techniques[job.resampler], self._techniques[job.model]
        training = evaluation.training
        foreign = any(part.provenance.foreign for part in (*resampler.parts, *model.parts))
        sklearn.set_config(skip_parameter_validation=not foreign)  # done when the spec was read
        if job.threshold:
            start = perf_counter()
            cutoff = training.tune_threshold(resampler, model, job.threshold)
            return Outcome(job.key, "ok", "", {"cutoff": cutoff, "seconds": perf_counter() - start})

        choice, pictures = training.choose(resampler, model), {}
        before, after = training.prepared, training.sample(choice.chain)

        def draw_boundary(fitted: Any) -> None:
            pictures.update(
                sketch.boundary(choice.model, fitted, before.X, len(self.dataset.classes))
            )

        is_flat = self.dataset.n_numeric == before.X.shape[1] == 2
        tested = evaluation.test(choice, draw_boundary if job.sketch and is_flat else None)
        if job.sketch:
            pictures |= sketch.scatter(before, after)
        facts = {
            "notes": tested.notes,
            "seconds": tested.seconds,
            "counts_after": np.bincount(after.y).tolist(),
        }
        return Outcome.of_fit(job.key, tested.prediction, facts, pictures)
