# S. Galli, solegalli/machine-learning-imbalanced-data, notebook
# Section-06-Oversampling/11-Over-sampling-with-cross-validation, rounded to six decimals.
# Its rows without resampling are unscaled: see galli-unscaled.yaml.
# The data downloads from Zenodo into $HARNESS_DATA/zenodo.
# The SMOTE rows of car_eval_34 have a tolerance of 0.015. Its columns are all one-hot, so
# neighbours tie, which is the likely reason that they move by up to 0.012.
datasets: [zenodo/car_eval_34, zenodo/ecoli, zenodo/ozone_level]
preprocess: {scale: minmax}
resamplers:
  - random_over
  - smote
  - adasyn
  - {name: borderline_1, use: borderline_smote}
  - {name: borderline_2, use: borderline_smote, params: {kind: borderline-2}}
  - {use: svm_smote, params: {svm_estimator: {use: sklearn.svm.SVC, params: {kernel: linear}}}}
models: [{use: random_forest, params: {n_estimators: 100, max_depth: 3, random_state: 39}}]
metrics: [pr_auc]
cv: {folds: 3, shuffle: false, holdout: {size: 0.3, seed: 0, stratify: false}}
seed: 0
expect: galli.csv
