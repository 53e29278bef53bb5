# Does resampling help on 1,484 yeast proteins, 51 of them in the rare class? Runs offline.
datasets: [keel/yeast4]
resamplers: [none, class_weight, smote, random_under]
models: [logistic, xgboost, lightgbm]
thresholds: [default, {tune: f1}]
# The tuned threshold is a control: what F1 can be had with no resampling at all?
exclude: [{resampler: [class_weight, smote, random_under], threshold: tuned_f1}]
metrics: [pr_auc, f1, recall]
cv: {folds: 5, repeats: 2}
seed: 0
