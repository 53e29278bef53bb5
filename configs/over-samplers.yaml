# The SMOTE family beside plain copying. Watch PR-AUC stay put while recall and Brier move.
datasets: [keel/yeast3]
resamplers:
  - none
  - random_over
  - {use: smote, grid: {sampling_strategy: [0.5, 1.0]}}
  - borderline_smote
  - svm_smote
  - adasyn
  - {use: kmeans_smote, params: {cluster_balance_threshold: 0.1}}
  - smote_tomek
  - smote_enn
models: [logistic, lightgbm]
metrics: [pr_auc, f1, recall, brier]
cv: {repeats: 2}
