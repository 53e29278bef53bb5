# Normal, over- and under-active thyroids, 150:35:30. Metrics are macro averages.
datasets: [keel/newthyroid]
resamplers: [none, class_weight, smote, random_under, smote_enn]
models: [logistic, knn, xgboost]
exclude: [{resampler: class_weight, model: knn}]  # kNN takes no weights
metrics: [pr_auc, f1, recall, gmean]
cv: {repeats: 3}
