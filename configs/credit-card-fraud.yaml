# 492 frauds in 284,807 card payments. Downloads from OpenML on the first run.
datasets: [openml/1597]
preprocess: {scale: robust}
resamplers:
  - none
  - class_weight
  - random_under
  - name: smote_then_under
    steps:
      - {use: smote, params: {sampling_strategy: 0.1}}
      - {use: random_under, params: {sampling_strategy: 0.5}}
models: [logistic, xgboost, lightgbm]
thresholds: [default, {tune: f1, folds: 3}]
cv: {shuffle_inner: true}  # the file is in time order
exclude: [{resampler: [class_weight, random_under, smote_then_under], threshold: tuned_f1}]
