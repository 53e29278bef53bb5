"""Asks, round after round, which fits a plan still needs."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from harness.errors import Dropped
from harness.fitting.records import FitRequest
from harness.planning.plan import DatasetPlan, Plan, PlannedCell
from harness.planning.race import Racer, running_order
from harness.planning.resolve import Resolution, Resolver, Stored
from harness.spec.model import Cell


class Needs(NamedTuple):
    now: list[FitRequest]
    later: int  # how many more will follow from these, at most


class CellFold(NamedTuple):
    planned: DatasetPlan
    cell: PlannedCell
    fold: int  # among `planned.tested`


class Planner:
    def __init__(self, plan: Plan, stored: Stored) -> None:
        self.plan, self._stored = plan, stored
        self._resolvers = {planned: Resolver(planned, stored) for planned in plan.datasets}
        self._racers: dict[str, Racer] = {}
        for planned, resolver in self._resolvers.items():
            # The first seed races, and the others follow it.
            is_first = planned.dataset.name not in self._racers
            if plan.spec.race and plan.dropped is None and is_first and len(planned.tested) > 1:
                self._racers[planned.dataset.name] = Racer(resolver, plan.spec, stored)
        self._open = [
            CellFold(planned, cell, at)
            for planned in plan.datasets
            for cell in planned.cells
            for at in range(len(planned.tested))
        ]
        self.resolutions: dict[CellFold, Resolution] = {}  # in the order of the results
        self._waiting: dict[str, list[CellFold]] = {}  # final ones, by the fits that they lack

    def ask(self) -> Needs:
        """Once nothing is needed, every resolution is final."""
        racing = {name: needs for name, racer in self._racers.items() if (needs := racer.ask())}
        now = {request.key: request for needs in racing.values() for request in needs}
        later: set[str] = set()
        for place in self._open:
            name = place.planned.dataset.name
            dropped = self._racers[name].dropped if name in self._racers else self.plan.dropped
            found = self.resolutions[place] = self._resolve(place, dropped or {})
            if name in racing:
                found.is_final = False
                later |= found.requests.keys()
            else:
                lacking = {key: r for key, r in found.requests.items() if key not in self._stored}
                now |= lacking
                for key in lacking if found.is_final else ():
                    self._waiting.setdefault(key, []).append(place)
            later |= found.guessed
        self._open = [place for place in self._open if not self.resolutions[place].is_final]
        return Needs([*now.values()], sum(key not in self._stored for key in later - now.keys()))

    def completed_by(self, keys: Iterable[str]) -> Iterator[CellFold]:
        """The folds that lack no fit, now that these are stored."""
        for place in (place for key in keys for place in self._waiting.pop(key, ())):
            if all(key in self._stored for key in self.resolutions[place].requests):
                yield place

    def _resolve(self, place: CellFold, dropped: Mapping[Cell, int]) -> Resolution:
        planned, cell, fold = place
        if cell.names in dropped and fold not in running_order(planned)[: dropped[cell.names]]:
            return Resolution(problem=Dropped("it fell too far behind in the race"))
        if len(cell.members) > 1 and dropped:
            out = {each.model for each in dropped if each[:2] == cell.names[:2]}
            cell = replace(cell, members=tuple(m for m in cell.members if m.name not in out))
            if len(cell.members) < 2:
                return Resolution(problem=Dropped("its members fell too far behind in the race"))
        return self._resolvers[planned].resolve(cell, planned.tested[fold])
