# German credit prices a bad loan (class 2) at five times a refused good one.
# Weights, focal loss and a moved threshold are three ways to say so without touching the rows.
datasets: [keel/german]
resamplers:
  - none
  - class_weight
  - {name: costs, use: class_weight, params: {weights: {2: 5, 1: 1}}}
models:
  - logistic
  - penalized_lda
  - {use: svm, tune: {C: [0.3, 1, 3]}, tune_folds: 3}
  - random_forest
  - xgboost
  - {use: lightgbm_focal, params: {gamma: 2}}
thresholds: [default, {tune: f2}]
exclude: [{resampler: [class_weight, costs], threshold: tuned_f2}]
metrics: [f2, pr_auc, recall, precision]
