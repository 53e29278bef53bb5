"""Start-up, large files and growth: python -m benchmarks.commands [GROUP...]"""

import json
import sys
import tempfile
from pathlib import Path

from benchmarks import tables
from benchmarks.process import HARNESS, measure, print_table

QUICKSTART = Path(__file__).parent.parent / "configs/quickstart.yaml"


def startup(folder):
    (folder / "bad.yaml").write_text("datasets: [")
    out = folder / "quickstart"
    yield "`--help`", measure(*HARNESS, "--help")
    yield "A syntax error in a spec", measure(*HARNESS, "run", folder / "bad.yaml", exit_code=2)
    yield "The quickstart", measure(*HARNESS, "run", QUICKSTART, "--out", out)
    yield "The quickstart again, unchanged", measure(*HARNESS, "run", QUICKSTART, "--out", out)
    yield "`report --format html` on it", measure(*HARNESS, "report", out, "--format", "html")
    yield "`check` on it", measure(*HARNESS, "check", out)


def compare(folder):
    frames = {
        "5,000 × 16 rows, 9 columns categorical": tables.generated(5000, 16, 0.1, 9),
        "Bank Marketing, 45,211 × 16": tables.bank(),
        "284,807 × 30 rows, 0.17% positive": tables.generated(284_807, 30, 0.0017),
    }
    for at, (name, frame) in enumerate(frames.items()):
        frame.to_csv(file := folder / f"{at}.csv", index=False, float_format="%.9g")
        yield f"`inspect`: {name}", measure(*HARNESS, "inspect", file, "--target", "y")
        yield f"`compare`: {name}", measure(*HARNESS, "compare", file, "--target", "y", cwd=folder)


def growth(folder):
    for rows, variants in ((10_000, 1), (100_000, 1), (10_000, 10)):
        seeds = {"random_state": list(range(variants))}
        spec = {
            "datasets": [{"synthetic": {"n_samples": rows, "weights": [0.95]}}],
            "resamplers": ["none", "random_under", "smote", "tomek_links"],
            "models": [{"use": name, "grid": seeds} for name in ("logistic", "lightgbm")],
        }
        (path := folder / f"{rows}-{variants}.yaml").write_text(json.dumps(spec))
        yield (
            f"`run`: {rows:,} × 20 rows, {8 * variants} cells",
            measure(*HARNESS, "run", path, cwd=folder),
        )


if __name__ == "__main__":
    groups = [g for g in (startup, compare, growth) if g.__name__ in sys.argv or not sys.argv[1:]]
    with tempfile.TemporaryDirectory() as scratch:
        print_table(
            ["Command", "Time, peak memory"], (row for g in groups for row in g(Path(scratch)))
        )
