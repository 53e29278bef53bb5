"""From a file or a catalog name to a `Dataset` and its folds."""
