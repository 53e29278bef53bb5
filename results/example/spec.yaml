name: claims
datasets:
- name: claims
  path: ../../examples/claims.csv
  target: outcome
  drop: [paid]
preprocess: {impute: median, scale: standard, encode: one_hot, snap: true, missing: flag,
  dates: calendar, many_levels: target}
resamplers: [none, class_weight, random_under, smote]
models:
- logistic
- spline_logistic
- boosted_splines
- weighted_kernel
- lightgbm
- lightgbm_pairs
- extra_trees
- use: blend
  params:
    size: 4
    weights: learned
    of: [logistic, spline_logistic, boosted_splines, weighted_kernel]
thresholds:
- default
- {tune: f1}
exclude:
- resampler: [none]
  model: [spline_logistic, boosted_splines, weighted_kernel, lightgbm, lightgbm_pairs,
    extra_trees]
  threshold: [tuned_f1]
- resampler: [class_weight, random_under, smote]
  model: [boosted_splines, weighted_kernel, lightgbm, lightgbm_pairs, extra_trees,
    blend]
  threshold: [default]
- resampler: [class_weight, random_under, smote]
  threshold: [tuned_f1]
metrics: [pr_auc, f1, recall]
cv: {folds: 5, repeats: 1, shuffle: true, stratify: true, weighted: false, duplicates: auto,
  inner_repeats: 1}
seed: 0
seeds: []
race:
  metric: pr_auc
  chance: 0.05
  keep: 4
  in_full:
  - resampler: [none]
    model: [logistic]
margin: 0.01
