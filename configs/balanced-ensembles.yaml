# Ensembles that under-sample for each member, against a plain forest on resampled rows.
datasets: [keel/yeast4]
resamplers: [none, class_weight, random_under]
models: [random_forest, balanced_random_forest, balanced_bagging, easy_ensemble, rus_boost]
exclude:
  - resampler: [class_weight, random_under]
    model: [balanced_random_forest, balanced_bagging, easy_ensemble, rus_boost]
metrics: [pr_auc, balanced_accuracy, f1, recall]
cv: {repeats: 2}
