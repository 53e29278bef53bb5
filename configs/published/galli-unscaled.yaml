# The rows without resampling of the table in galli.yaml, which the source does not scale.
datasets: [zenodo/car_eval_34, zenodo/ecoli, zenodo/ozone_level]
preprocess: {scale: none}
resamplers: [none]
models: [{use: random_forest, params: {n_estimators: 100, max_depth: 3, random_state: 39}}]
metrics: [pr_auc]
cv: {folds: 3, shuffle: false, holdout: {size: 0.3, seed: 0, stratify: false}}
expect: galli-unscaled.csv
