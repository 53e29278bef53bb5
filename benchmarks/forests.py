"""`fast_random_forest` against `random_forest`: python -m benchmarks.forests [DATASET...]

Needs the extra `fast`. By default it runs on all the Zenodo sets, which it downloads.
"""

import sys
import tempfile

import harness

if __name__ == "__main__":
    spec = {
        "datasets": sys.argv[1:] or ["zenodo/*"],
        "resamplers": ["none"],
        "models": ["random_forest", "fast_random_forest"],
    }
    with tempfile.TemporaryDirectory() as folder:
        cells = harness.run(spec, out=folder).summary.set_index(["model", "dataset"])
    slow, fast = cells.loc["random_forest"], cells.loc["fast_random_forest"]
    table = (fast[["pr_auc", "f1"]] - slow[["pr_auc", "f1"]]).add_suffix(" gain")
    table["speed-up"] = slow["seconds"] / fast["seconds"]
    print(table.round(3), table.describe().round(3), sep="\n\n")
