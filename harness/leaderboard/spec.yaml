# The leaderboard. docs/new-method.md gives the rule that chose the datasets.
name: leaderboard
datasets:
  [cut/*, keel/ecoli2, keel/flare-F, keel/glass-0-1-2-3_vs_4-5-6,
   keel/led7digit-0-2-4-5-6-7-8-9_vs_1, keel/new_thyroid1, keel/spectfheart, keel/vehicle0,
   keel/vowel0, keel/yeast4]
preprocess: {missing: fill, dates: number, many_levels: merge}
resamplers:
  [none, class_weight,
   random_over, smote, smotenc, smoten, adasyn, borderline_smote, svm_smote, kmeans_smote,
   random_under, near_miss_1, near_miss_2, near_miss_3, tomek_links, condensed_nn,
   one_sided_selection, enn, repeated_enn, all_knn, neighbourhood_cleaning, instance_hardness,
   cluster_centroids, cluster_medoids, dbscan_under, smote_tomek, smote_enn,
   # The first five of smote-variants' own ranking (Kovács 2019).
   {name: polynom_fit_smote, use: smote_variants.polynom_fit_SMOTE_star},
   {name: prowsyn, use: smote_variants.ProWSyn},
   {name: smote_ipf, use: smote_variants.SMOTE_IPF},
   {name: lee, use: smote_variants.Lee},
   {name: smobd, use: smote_variants.SMOBD}]
models:
  - naive_bayes
  - decision_tree
  - knn
  - logistic
  - svm
  - lightgbm
  - random_forest
  - xgboost
  - name: tuned_lightgbm
    use: lightgbm
    tune_trials: 10
    tune:
      learning_rate: {log: [0.02, 0.3]}
      num_leaves: {integers: [4, 31]}
      min_child_samples: {integers: [2, 30]}
      colsample_bytree: {uniform: [0.4, 1]}
      reg_lambda: {log: [0.01, 10]}
  - name: tuned_xgboost
    use: xgboost
    tune_trials: 10
    tune:
      learning_rate: {log: [0.02, 0.3]}
      max_depth: {integers: [2, 8]}
      min_child_weight: {log: [0.1, 5]}
      colsample_bytree: {uniform: [0.4, 1]}
      subsample: {uniform: [0.6, 1]}
  - balanced_random_forest
  - balanced_bagging
  - easy_ensemble
  - rus_boost
  - self_paced_ensemble
  - balance_cascade
  - smote_boost
  - ada_cost
thresholds: [default, {tune: f1}, {tune: gmean}]
exclude:
  - model:
      [random_forest, xgboost, tuned_lightgbm, tuned_xgboost, balanced_random_forest,
       balanced_bagging, easy_ensemble, rus_boost, self_paced_ensemble, balance_cascade,
       smote_boost, ada_cost]
    unless: {resampler: none}
  - {threshold: [tuned_f1, tuned_gmean], unless: {resampler: none}}
  - threshold: [tuned_f1, tuned_gmean]
    model:
      [balanced_random_forest, balanced_bagging, easy_ensemble, rus_boost, self_paced_ensemble,
       balance_cascade, smote_boost, ada_cost]
  # So that a model can join without smote-variants.
  - resampler: [polynom_fit_smote, prowsyn, smote_ipf, lee, smobd]
    unless: {model: [naive_bayes, decision_tree, knn, logistic, svm, lightgbm]}
metrics: [pr_auc, roc_auc, f1, gmean, mcc, balanced_accuracy, recall, precision]
cv: {folds: 5, repeats: 2}
