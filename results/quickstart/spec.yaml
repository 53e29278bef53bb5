name: quickstart
datasets:
- {name: yeast4, use: keel/yeast4}
preprocess: {impute: median, scale: standard, snap: true}
resamplers: [none, class_weight, smote, random_under]
models: [logistic, xgboost, lightgbm]
thresholds:
- default
- {tune: f1, folds: 5}
exclude:
- resampler: [class_weight, smote, random_under]
  threshold: [tuned_f1]
metrics: [pr_auc, f1, recall]
cv: {folds: 5, repeats: 2, shuffle: true, stratify: true, duplicates: auto, shuffle_inner: false}
seed: 0
margin: 0.01
