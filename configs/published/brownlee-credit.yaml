# J. Brownlee, Machine Learning Mastery, "imbalanced-classification-of-good-and-bad-credit".
# Runs offline. Two tolerances are wider than the printed digits:
# - none / logistic gives 0.4969 with the numeric columns first and 0.4980 with them last;
# - neighbourhood_cleaning gives 0.683 now and 0.693 on imbalanced-learn 0.6.1: the library changed.
datasets: [keel/german]
preprocess: {scale: minmax}
resamplers: [none, tomek_links, enn, repeated_enn, neighbourhood_cleaning]
models:
  - {use: logistic, params: {solver: liblinear}}
  - {name: balanced_logistic, use: logistic, params: {solver: liblinear, class_weight: balanced}}
  - lda
  - naive_bayes
  - svm
exclude:
  - resampler: [tomek_links, enn, repeated_enn, neighbourhood_cleaning]
    model: [logistic, lda, naive_bayes, svm]
  - {resampler: none, model: balanced_logistic}
metrics: [f2]
cv: {folds: 10, repeats: 3}
seed: 1
expect: brownlee-credit.csv
