# Screening for dyslexia from an online game, 392 of 3,644 players.
datasets:
  - path: $HARNESS_DATA/dyslexia/Dyt-desktop.csv
    target: Dyslexia
    credit: >-
      Rello et al. 2020. Download it from Kaggle's luzrello/dyslexia, which needs an account.
resamplers: [none, class_weight, random_under, random_over, smote]
models: [logistic, random_forest, xgboost, lightgbm]
