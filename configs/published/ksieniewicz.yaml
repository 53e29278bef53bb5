# P. Ksieniewicz 2018, "Undersampled Majority Class Ensemble": the baseline column of
# paper/GNB.csv in w4k2/umce. It needs KEEL's own five partitions: on fresh folds, 42% of reruns
# miss by over 0.02. The tolerance is half a unit of the last digit, plus 0.00001 for rounding.
datasets:
  - path: $HARNESS_DATA/keel-folds/ecoli-0-1-3-7_vs_2-6
    credit: &keel >-
      KEEL repository (Alcalá-Fdez et al. 2011). Download each imbalanced set's 5-fold partitions
      there, and unpack the *tra.dat and *tst.dat files into a folder of the set's name.
  - {path: $HARNESS_DATA/keel-folds/ecoli-0-1-4-7_vs_2-3-5-6, credit: *keel}
  - {path: $HARNESS_DATA/keel-folds/ecoli-0-1_vs_2-3-5, credit: *keel}
  - {path: $HARNESS_DATA/keel-folds/ecoli-0-2-3-4_vs_5, credit: *keel}
  - {path: $HARNESS_DATA/keel-folds/ecoli-0-3-4-6_vs_5, credit: *keel}
  - {path: $HARNESS_DATA/keel-folds/ecoli-0-3-4_vs_5, credit: *keel}
  - {path: $HARNESS_DATA/keel-folds/ecoli-0-6-7_vs_3-5, credit: *keel}
  - {path: $HARNESS_DATA/keel-folds/ecoli4, credit: *keel}
  - {path: $HARNESS_DATA/keel-folds/glass-0-1-5_vs_2, credit: *keel}
  - {path: $HARNESS_DATA/keel-folds/glass-0-1-6_vs_5, credit: *keel}
  - {path: $HARNESS_DATA/keel-folds/glass-0-6_vs_5, credit: *keel}
  - {path: $HARNESS_DATA/keel-folds/glass4, credit: *keel}
  - {path: $HARNESS_DATA/keel-folds/page-blocks-1-3_vs_4, credit: *keel}
  - {path: $HARNESS_DATA/keel-folds/shuttle-c2-vs-c4, credit: *keel}
  - {path: $HARNESS_DATA/keel-folds/yeast-0-2-5-6_vs_3-7-8-9, credit: *keel}
  - {path: $HARNESS_DATA/keel-folds/yeast-0-3-5-9_vs_7-8, credit: *keel}
  - {path: $HARNESS_DATA/keel-folds/yeast-1-2-8-9_vs_7, credit: *keel}
  - {path: $HARNESS_DATA/keel-folds/yeast-1_vs_7, credit: *keel}
  - {path: $HARNESS_DATA/keel-folds/yeast-2_vs_8, credit: *keel}
  - {path: $HARNESS_DATA/keel-folds/yeast5, credit: *keel}
preprocess: {scale: none}
resamplers: [none]
models: [naive_bayes]
metrics: [balanced_accuracy]
expect: ksieniewicz.csv
