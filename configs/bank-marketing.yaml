# Who takes a term deposit? Downloads 45,211 calls from UCI on the first run.
datasets:
  - use: uci/222
    drop: [duration]  # known only once the call, and so the answer, is over
resamplers: [none, class_weight, random_under, smote, smotenc]
models: [logistic, xgboost, lightgbm]
thresholds: [default, {tune: f1}]
exclude: [{resampler: [class_weight, random_under, smote, smotenc], threshold: tuned_f1}]
cv: {holdout: {size: 0.2}, shuffle_inner: true}  # the file is in date order
