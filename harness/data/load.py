"""A spec's entry to a `Dataset`: open its source, infer the schema, read by it, and screen."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from harness.data import given
from harness.data.columns.kinds import Describer
from harness.data.columns.labels import read_labels
from harness.data.columns.roles import Roles, assign_roles
from harness.data.dataset import Dataset
from harness.data.guards.screen import Context, screen
from harness.data.infer import dropped_columns, infer, noting_prose, with_costs, with_subgroups
from harness.data.labelled import Labelled
from harness.data.sources import DataSource, open_source
from harness.errors import HarnessError
from harness.runtime.arrays import Mask
from harness.runtime.column import Column, TypedColumn
from harness.runtime.raw_rows import RawRows
from harness.runtime.schema import GIVEN_APART, Schema
from harness.runtime.spelling import Style
from harness.runtime.table import Table, quoted
from harness.runtime.target import Target, label_key
from harness.spec.dataset import DatasetSpec
from harness.words import setting

_NEGATIVE_LABELS = {"0", "-1", "no", "n", "false", "f"}
_DAY = 86_400  # seconds


def load_dataset(spec: DatasetSpec, *, seed: int, group_copies: bool) -> Dataset:
    """Reads an entry that `catalog.expand` returned. Only the user's own files are screened."""
    source = open_source(spec, seed)
    spec, roles = source.spec, assign_roles(source.table, source.spec)
    rows = _first_reading(source.table, spec, roles).with_test_file(spec)
    dataset = _as_dataset(rows, source, roles)
    if spec.path:
        context = Context(rows.raw.source, spec, roles.keep, rows.others, rows.unmerged)
        dataset = screen(dataset, context, act=group_copies and not dataset.given_folds)
    if not dataset.schema.needed:
        problem = f"{rows.raw.source}: no column is left to learn from."
        reasons = (f'Left out "{c.name}": {c.reason}.' for c in dataset.schema.dropped)
        raise HarnessError(" ".join([problem, *reasons, *dataset.notices]))
    counts = tuple(np.bincount(dataset.y, minlength=len(dataset.classes)).tolist())
    target = replace(dataset.schema.target, classes=dataset.classes, counts=counts)
    schema = replace(dataset.schema, target=target, digest=dataset.digest)
    notices = *dataset.notices, *_of_columns(schema, roles), *_of_time(dataset, roles)
    return replace(dataset, schema=schema, notices=notices).weighted()


def load_by_schema(
    spec: DatasetSpec, schema: Schema, others: Sequence[Column]
) -> tuple[Dataset, list[TypedColumn]]:
    """A file on the columns that an earlier run recorded, unscreened, and those `others` too."""
    source = open_source(spec, 0)
    schema = with_subgroups(with_costs(schema, spec), spec, source.table)  # new in format 3
    rows = read_again(schema, source, others)
    return _as_dataset(rows, source, assign_roles(source.table, source.spec)), rows.others


def read_again(schema: Schema, source: DataSource, others: Sequence[Column] = ()) -> Labelled:
    """The rows of a source, read by a schema that an earlier run inferred."""
    entry = source.spec
    return Labelled.of_table(schema, source.table, entry, others).with_test_file(entry)


def _as_dataset(rows: Labelled, source: DataSource, roles: Roles) -> Dataset:
    dataset = replace(rows.dataset(source.spec), credit=source.credit, cautions=source.cautions)
    if splits := _given_splits(source, roles, rows.labels >= 0):
        cautions = *dataset.cautions, *splits.cautions
        return replace(
            dataset, given_folds=splits.folds, given_repeats=splits.repeats, cautions=cautions
        )
    return dataset


def _first_reading(table: Table, spec: DatasetSpec, roles: Roles) -> Labelled:
    """By default the rarer class is positive, but in a sample the rare one may be the commoner."""
    rows = _reading(table, spec, roles)
    if spec.positive is not None or not spec.is_weighted or len(rows.schema.target.classes) > 2:
        return rows
    commoner, rarer = rows.schema.target.classes
    if spec.prevalence is None:
        totals = np.bincount(rows.unmerged, rows.columns.weight[0].values)
        is_inverted = totals[1] > totals[0]
    else:
        is_inverted = label_key(rarer) in _NEGATIVE_LABELS
    if not is_inverted:
        return rows
    rows = _reading(table, spec.model_copy(update={"positive": commoner}), roles)
    notice = (
        f'Class "{commoner}" is taken as the positive one, although this sample has more of it. '
        f"If that is wrong, set {setting('positive', rarer)}."
    )
    return replace(rows, notices=(*rows.notices, notice))


def _reading(table: Table, spec: DatasetSpec, roles: Roles) -> Labelled:
    labels = read_labels(table, roles.target, spec)
    target = Target(table.names[roles.target], roles.target, labels.rest, labels.classes)
    counts = np.bincount(target.merged(labels.codes[labels.codes >= 0]))
    table = table.take(np.flatnonzero(labels.codes >= 0))
    describer = Describer(table, spec.read)
    schema = infer(describer, spec, roles, replace(target, counts=tuple(counts.tolist())))
    raw = RawRows(table)
    raw.places = {at: at for at in range(len(table.names))}
    others = dropped_columns(table, spec, roles) if spec.path else []
    rows = Labelled.read(schema, raw, labels.codes, Style(is_inferred=True), others)
    features = [
        noting_prose(typed) if spec.path and typed.column.position not in roles.kinds else typed
        for typed in rows.columns.features
    ]
    ignored = (
        f'Left out column "{table.names[at]}": {reason}.'
        for at, reason in roles.dropped.items()
        if at in table.ignored and spec.path
    )
    notices = *table.notices, *labels.notices, *ignored, *describer.notices, *rows.notices
    return replace(rows, columns=rows.columns._replace(features=features), notices=notices)


def _given_splits(source: DataSource, roles: Roles, labelled: Mask) -> given.Given | None:
    if source.spec.test:
        return None
    if source.spec.folds_file:
        return given.from_file(source.spec.folds_file, labelled)
    if roles.folds is not None:
        table = source.table.take(np.flatnonzero(labelled))
        return given.from_column(table, roles.folds, source.spec.read)
    return given.Given(given.among(source.folds, labelled)) if source.folds else None


def _of_columns(schema: Schema, roles: Roles) -> Iterator[str]:
    if empty := [column.name for column in schema.features if column.is_empty]:
        yield f"There are no values in {quoted(empty)}."
    for column in schema.features:
        if column.prose and column.position not in roles.text:
            yield (
                f'Column "{column.name}" is used as text. If it is written after the outcome is '
                "known, list it under `drop`."
            )


def _of_time(dataset: Dataset, roles: Roles) -> Iterator[str]:
    column, times = dataset.schema.time, dataset.metadata.time
    if column is None or times is None or column.name.endswith(GIVEN_APART):
        return
    if column.kind == "date" and column.position not in roles.features and np.ptp(times % _DAY):
        yield (
            f'Column "{column.name}" only orders the rows. To learn from its hour and weekday too, '
            f"add {setting('keep', [column.name])}."
        )
