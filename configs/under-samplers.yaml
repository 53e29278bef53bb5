# Three ways to shrink the majority: at random, by cleaning the border, and by clustering.
datasets: [keel/yeast3]
resamplers:
  - none
  - random_under
  - near_miss_1
  - near_miss_2
  - near_miss_3
  - tomek_links
  - enn
  - neighbourhood_cleaning
  - one_sided_selection
  - condensed_nn
  - cluster_centroids
  - cluster_medoids
  - dbscan_under
models: [logistic, lightgbm]
cv: {repeats: 2}
