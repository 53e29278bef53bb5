"""What each of a table's columns is for, by the spec and by the format."""

import re
from dataclasses import dataclass

from harness.errors import HarnessError
from harness.runtime.table import Table, name_key
from harness.spec.dataset import DatasetSpec


@dataclass(frozen=True)
class Roles:
    """Columns by position."""

    target: int
    groups: int | None
    time: int | None
    weight: int | None
    folds: int | None
    features: list[int]
    dropped: dict[int, str]  # with the reason
    kinds: dict[int, str]
    lenient: set[int]  # words in these are missing values
    keep: set[int]  # these are never taken for identifiers or keys
    text: set[int]


def assign_roles(table: Table, spec: DatasetSpec) -> Roles:
    def one(option: str) -> int | None:
        column = getattr(spec, option)
        return None if column is None else table.find(column, option)

    def many(option: str) -> set[int]:
        return {table.find(column, option) for column in getattr(spec, option)}

    target = table.target if spec.target is None else one("target")
    if target is None:
        raise HarnessError(
            f"{table.source}: say which column to predict with target: its name, or its position "
            "from 0 (-1 is the last) in a file without a header."
        )
    groups, time, weight = one("groups"), one("time"), one("weight")
    folds = None if spec.folds_file else one("folds")
    drop, keep, categorical, numeric = map(many, ("drop", "keep", "categorical", "numeric"))
    text = many("text")
    for options, clash in {
        "target and drop": {target} & drop,
        "target and groups, time, weight or folds": {target} & {groups, time, weight, folds},
        "drop and keep": drop & keep,
        "categorical and numeric": categorical & numeric,
        "text and another option": text
        & {*drop, *categorical, *numeric, target, groups, time, weight, folds},
    }.items():
        if clash:
            name = table.names[min(clash)]
            raise HarnessError(f'{table.source}: column "{name}" is under both {options}.')

    costs = {table.find(column, "costs") for column in spec.cost_columns}
    keep |= costs - drop  # amounts that never repeat are no identifiers
    special = {target, groups, weight, folds} | ({time} - keep)
    dropped = {at: why for at, why in table.ignored.items() if at not in keep | special | drop}
    dropped |= dict.fromkeys(drop - special, "it is listed under drop")
    features = [at for at in range(len(table.names)) if at not in special and at not in dropped]
    twin = re.compile(re.escape(name_key(table.names[target])) + r"\.\d+")
    for at in features:
        if table.has_header and at not in keep and twin.fullmatch(name_key(table.names[at])):
            raise HarnessError(
                f'{table.source}: the target\'s name "{table.names[target]}" heads two columns. '
                f'List the second, "{table.names[at]}", under `drop` or under `keep`.'
            )
    kinds = dict.fromkeys(categorical, "categorical") | dict.fromkeys(numeric, "numeric")
    return Roles(
        target,
        groups,
        time,
        weight,
        folds,
        features,
        dropped,
        table.kinds | kinds,
        numeric,
        keep,
        text,
    )
