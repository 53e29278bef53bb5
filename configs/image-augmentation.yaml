# Rare eights among handwritten digits. SMOTE blends pixels; augmentation makes plausible images.
datasets: [sklearn/digits_8]
preprocess: {scale: minmax}
resamplers:
  - none
  - random_over
  - smote
  - {use: image_augment, params: {shape: [8, 8]}}
  - name: geometry_only
    use: image_augment
    params: {shape: [8, 8], operations: [rotate, shift, zoom]}
models: [logistic, knn, lightgbm]
cv: {repeats: 2}
