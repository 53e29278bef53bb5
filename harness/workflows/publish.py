"""Where a study's results go, and writing them there without losing what a user made."""

from dataclasses import replace
from pathlib import Path

from harness import outputs
from harness.planning.grid import Grid
from harness.planning.plan import Plan
from harness.results import folder as files
from harness.results.encodings import csv_text, splits_bytes
from harness.results.manifest import Manifest
from harness.results.study import Study
from harness.spec.document import to_yaml
from harness.spec.model import Spec
from harness.workflows.describe import spec_from


def folder_for(grid: Grid, out: Path | None) -> Path:
    """By default the first of results/<name>, <name>-2 and so on that no other study has."""
    name, shard = grid.spec.name or "", grid.spec.shard
    name += f"-shard-{shard.replace('/', '-of-')}" if shard else ""
    return out or next(
        folder
        for folder in files.default_folders(name)
        if (earlier := Manifest.read(folder)) is None or _is_same_study(earlier, grid, folder)
    )


def publish(grid: Grid, plan: Plan, study: Study, with_page: bool) -> Study:
    out, earlier = study.folder, Manifest.read(study.folder)
    spec, notices = to_yaml(study.spec.as_written()).encode(), list(study.record.notices)
    origin, written = _origin(grid, out), out / files.SPEC
    if origin == files.SPEC:
        if not (earlier and earlier.migrated_from):  # or it lacks the defaults of its time
            spec = written.read_bytes()  # with the user's comments
        if earlier and earlier.origin and earlier.vouches_for(out, files.SPEC):
            origin = earlier.origin  # rerunning it unedited does not make it the user's
    is_kept = earlier is not None and _would_be_lost(earlier, grid, study)
    if is_kept:
        kept = files.keep_earlier(out)
        notices.append(f"The results that were in this folder are kept in {kept.name}.")

    tables = {files.SUMMARY: study.summary, files.FOLDS: study.folds, files.HOLDOUT: study.holdout}
    contents = {name: csv_text(t).encode() for name, t in tables.items() if t is not None}
    contents[files.SPEC] = spec
    contents[files.SPLITS] = splits_bytes({p.dataset.name: p.folds.splits for p in plan.datasets})
    names = contents | {files.REPORT: b""} if with_page else contents
    for path in () if is_kept else outputs.changed(out, names):
        kept = outputs.set_aside(path, "edited")
        notices.append(f"Your edits of {path.name} are kept as {kept.name}.")
    record = study.record.model_copy(update={"origin": origin, "notices": tuple(notices)})
    study = replace(study, record=record)
    if with_page:
        from harness.report.page.html import page  # Jinja is slow to import

        contents[files.REPORT] = page(study).encode()
    files.publish(out, contents, record.as_written())
    return study


def _origin(grid: Grid, folder: Path) -> str:
    return files.path_from(folder, grid.path).as_posix() if grid.path else grid.made_by


def _is_same_study(earlier: Manifest, grid: Grid, folder: Path) -> bool:
    """The same spec file or call, on the same sources. Datasets may have been added or removed."""
    if earlier.spec.shard != grid.spec.shard:
        return False
    origin = _origin(grid, folder)
    then, now = _sources(earlier.spec, folder), _sources(spec_from(folder, grid), folder)
    return (origin == files.SPEC or earlier.origin in (None, origin)) and (
        then <= now or now <= then
    )


def _would_be_lost(earlier: Manifest, grid: Grid, study: Study) -> bool:
    """Whether running the earlier spec again could not bring its results back."""
    if earlier.origin is None and _origin(grid, study.folder) != files.SPEC:
        return True  # format 1 does not say whose they are
    now = study.record.datasets
    has_moved = any(
        name in now and now[name].fingerprint != then.fingerprint
        for name, then in earlier.datasets.items()
    )
    return has_moved or not _is_same_study(earlier, grid, study.folder)


def _sources(spec: Spec, folder: Path) -> set[str]:
    return {
        repr((d.path and (folder / d.path).resolve(), d.use, d.synthetic, d.target, d.positive))
        for d in spec.datasets
    }
