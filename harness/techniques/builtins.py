"""The built-in resamplers and models, one row each. Nothing is imported until it is used."""

from dataclasses import dataclass, field
from typing import Any, Final, Literal


@dataclass(frozen=True)
class Builtin:
    path: str = ""
    about: str = ""
    # Arguments that make this name what it is.
    params: dict[str, Any] = field(default_factory=dict)
    # Threads, verbosity, determinism and leaks: set however the class is named.
    always: dict[str, Any] = field(default_factory=dict)
    # A user's parameter, and the one of ours that the library would refuse beside it.
    replaces: dict[str, str] = field(default_factory=dict)
    # Rough seconds per million matrix entries, to start long tasks first.
    cost: float = 1.0
    # Samplers: the columns it gets, and a neighbour count that a tiny class cannot supply.
    sees: Literal["one_hot", "codes", "pixels"] = "one_hot"
    neighbours: str | None = None
    # Models: how class weights reach it, where neither `class_weight` nor row weights do.
    weights: Literal["priors", "scale_pos_weight", "built_in"] | None = None
    # Models: `predict` is the class that leads in these, so calling it would only repeat work.
    labels_from: Literal["probabilities", "margins"] | None = None


def _over(name: str, about: str, **traits: Any) -> Builtin:
    return Builtin(f"imblearn.over_sampling.{name}", about, **traits)


def _under(name: str, about: str, **traits: Any) -> Builtin:
    return Builtin(f"imblearn.under_sampling.{name}", about, **traits)


def _ours(path: str, about: str, **traits: Any) -> Builtin:
    return Builtin(f"harness.techniques.{path}", about, **traits)


def _sklearn(path: str, about: str, **traits: Any) -> Builtin:
    return Builtin(f"sklearn.{path}", about, **traits)


def _balanced(name: str, about: str, cost: float) -> Builtin:
    return Builtin(f"imblearn.ensemble.{name}", about, cost=cost, weights="built_in")


def _ensemble(path: str, about: str, cost: float) -> Builtin:
    return _ours(f"ensembles.{path}", about, cost=cost, weights="built_in", labels_from=_P)


_K = "k_neighbors"
_P: Final = "probabilities"
_N = "n_neighbors"
_LDA = "discriminant_analysis.LinearDiscriminantAnalysis"
# On one thread, histograms by row have the same sums as those by column, and are quicker.
_LIGHTGBM: dict[str, Any] = {
    "always": {"n_jobs": 1, "verbose": -1, "deterministic": True, "force_row_wise": True},
    "replaces": {"force_col_wise": "force_row_wise"},
}
_REGULARISED = {
    "subsample": 0.7, "subsample_freq": 1, "min_child_samples": 10, "reg_lambda": 3, "max_bin": 63,
}  # fmt: skip
_SMOOTH = _REGULARISED | {
    "n_estimators": 200, "learning_rate": 0.04, "num_leaves": 12, "colsample_bytree": 0.4,
}  # fmt: skip
_DEEP = _REGULARISED | {
    "n_estimators": 150, "learning_rate": 0.08, "colsample_bytree": 0.5, "max_delta_step": 2,
}  # fmt: skip
_CATBOOST: dict[str, Any] = {
    "always": {"thread_count": 1, "verbose": False, "allow_writing_files": False},
    "replaces": {"silent": "verbose", "logging_level": "verbose", "random_seed": "random_state"},
}

# fmt: off
RESAMPLERS = {
    "none": Builtin(about="the rows as they are", cost=0),
    "class_weight": _ours("weights.ClassWeight", "weights the classes in place of resampling",
                          cost=0),

    "random_over": _over("RandomOverSampler", "repeats rare rows", cost=0),
    "smote": _over("SMOTE", "interpolates between rare neighbours", neighbours=_K, cost=0.1),
    "smotenc": _over("SMOTENC", "SMOTE for numeric and categorical columns together",
                     params={"categorical_features": "auto"}, neighbours=_K, sees="codes"),
    "smoten": _over("SMOTEN", "SMOTE for categorical columns alone", neighbours=_K, sees="codes"),
    "adasyn": _over("ADASYN", "SMOTE, most where the rare class is outnumbered", neighbours=_N),
    "borderline_smote": _over("BorderlineSMOTE", "SMOTE from rare rows at the border",
                              neighbours=_K),
    "svm_smote": _over("SVMSMOTE", "SMOTE around support vectors", neighbours=_K, cost=10),
    "kmeans_smote": _over("KMeansSMOTE", "SMOTE inside clusters rich in rare rows", neighbours=_K),
    "image_augment": _ours("images.ImageAugment", "flips, turns, blurs and blends rare images",
                           sees="pixels"),

    "random_under": _under("RandomUnderSampler", "drops majority rows at random", cost=0),
    "near_miss_1": _under("NearMiss", "keeps majority rows close to their nearest rare rows",
                          params={"version": 1}, neighbours=_N),
    "near_miss_2": _under("NearMiss", "keeps majority rows close to their farthest rare rows",
                          params={"version": 2}, neighbours=_N),
    "near_miss_3": _under("NearMiss", "keeps majority neighbours of each rare row",
                          params={"version": 3}, neighbours=_N),
    "tomek_links": _under("TomekLinks", "drops majority rows paired off with a rare row"),
    "condensed_nn": _under("CondensedNearestNeighbour", "keeps the rows that 1-NN needs"),
    "one_sided_selection": _under("OneSidedSelection", "one condensing pass, then Tomek links"),
    "enn": _under("EditedNearestNeighbours", "drops majority rows with a rare neighbour"),
    "repeated_enn": _under("RepeatedEditedNearestNeighbours", "ENN until nothing changes", cost=9),
    "all_knn": _under("AllKNN", "ENN with a growing neighbourhood", cost=5),
    "neighbourhood_cleaning": _under("NeighbourhoodCleaningRule",
                                     "ENN, and clears around misjudged rare rows", cost=3),
    "instance_hardness": _under("InstanceHardnessThreshold",
                                "keeps the majority rows that a forest is surest of", cost=25),

    "cluster_centroids": _under("ClusterCentroids", "replaces the majority by k-means centres",
                                cost=5),
    "cluster_medoids": _under("ClusterCentroids", "keeps the real rows nearest k-means centres",
                              params={"voting": "hard"}, cost=5),
    "dbscan_under": _ours("density.DBSCANUnderSampler",
                          "draws the majority from its density clusters", cost=3),

    "smote_tomek": Builtin("imblearn.combine.SMOTETomek", "SMOTE, then Tomek links on all classes"),
    "smote_enn": Builtin("imblearn.combine.SMOTEENN", "SMOTE, then ENN on all classes"),
}

MODELS = {
    "dummy": _sklearn("dummy.DummyClassifier", "the class shares: chance level", cost=0),
    "logistic": _sklearn("linear_model.LogisticRegression", "logistic regression",
                         params={"max_iter": 1000}, labels_from="margins", cost=0.2),
    "spline_logistic": _ours("smooth.SplineLogistic", "a curve for each column, added up",
                             labels_from=_P, cost=0.5),
    "kernel_logistic": _ours("smooth.KernelLogistic", "logistic regression with an RBF kernel",
                             labels_from=_P),
    "weighted_kernel": _ours("guided.kernel.WeightedKernel", "a kernel that learns what is near",
                             labels_from=_P, cost=4),
    "naive_bayes": _sklearn("naive_bayes.GaussianNB", "Gaussian naive Bayes", labels_from=_P,
                            cost=0.02),
    "knn": _sklearn("neighbors.KNeighborsClassifier", "five nearest neighbours", labels_from=_P),
    "lda": _sklearn(_LDA, "linear discriminant analysis", weights="priors", cost=0.1),
    "penalized_lda": _sklearn(_LDA, "LDA with a shrunk covariance", weights="priors", cost=0.1,
                              params={"solver": "lsqr", "shrinkage": "auto"}),
    "linear_svm": _sklearn("svm.LinearSVC", "linear support vector machine", cost=0.3),
    "svm": _sklearn("svm.SVC", "support vector machine with an RBF kernel", cost=10),
    "mlp": _sklearn("neural_network.MLPClassifier", "a neural network with one hidden layer",
                    labels_from=_P, cost=10),
    "rank_mlp": _ours("smooth.RankMLP", "a small neural network on the columns' ranks",
                      labels_from=_P, cost=2),
    "decision_tree": _sklearn("tree.DecisionTreeClassifier", "one unpruned tree", labels_from=_P,
                              cost=0.5),
    "random_forest": _sklearn("ensemble.RandomForestClassifier", "100 trees", labels_from=_P,
                              cost=6),
    "extra_trees": _sklearn("ensemble.ExtraTreesClassifier", "100 trees with random cuts",
                            labels_from=_P, cost=3),
    "fast_random_forest": Builtin("sklearnex.ensemble.RandomForestClassifier",
                                  "Intel's forest: quicker, with other trees (extra `fast`)",
                                  always={"n_jobs": 1}, cost=2),
    "hist_gradient_boosting": _sklearn("ensemble.HistGradientBoostingClassifier",
                                       "scikit-learn's boosted trees",
                                       # It would validate on copies of training rows.
                                       always={"early_stopping": False}),
    "xgboost": Builtin("xgboost.XGBClassifier", "XGBoost's boosted trees", always={"n_jobs": 1},
                       weights="scale_pos_weight"),
    "lightgbm_smooth": Builtin("lightgbm.LGBMClassifier", "small, slowly learning LightGBM trees",
                               params=_SMOOTH, **_LIGHTGBM, labels_from=_P),
    "lightgbm_deep": _ours("thinned_lightgbm.ThinnedLightGBM", "regularised LightGBM for many rows",
                           params=_DEEP, **_LIGHTGBM, labels_from=_P),
    "lightgbm_pairs": _ours("guided.pairs.PairsLightGBM", "LightGBM with arithmetic on columns",
                            labels_from=_P, cost=4),
    "extra_trees_pairs": _ours("guided.pairs.PairsExtraTrees", "extra trees with that arithmetic",
                               labels_from=_P, cost=8),
    "boosted_splines": _ours("guided.splines.BoostedSplines", "a curve per column, then LightGBM",
                             labels_from=_P, cost=1.5),
    "lightgbm": Builtin("lightgbm.LGBMClassifier", "LightGBM's boosted trees", **_LIGHTGBM,
                        labels_from=_P),
    "lightgbm_focal": _ours("focal.FocalLightGBM", "LightGBM with focal loss", **_LIGHTGBM,
                            labels_from=_P, cost=2),
    "catboost": Builtin("catboost.CatBoostClassifier", "CatBoost's trees (extra `catboost`)",
                        **_CATBOOST, labels_from=_P, cost=20),

    "balanced_random_forest": _balanced("BalancedRandomForestClassifier",
                                        "a forest that under-samples for each tree", cost=3),
    "balanced_bagging": _balanced("BalancedBaggingClassifier",
                                  "bagged trees, each on under-sampled rows", cost=0.5),
    "easy_ensemble": _balanced("EasyEnsembleClassifier",
                               "bagged AdaBoost, each on under-sampled rows", cost=5),
    "rus_boost": _ensemble("boosted.RUSBoost", "AdaBoost that under-samples each round", cost=1),
    "self_paced_ensemble": _ensemble("under_sampled.SelfPacedEnsemble",
                                     "trees on balanced draws that turn to the hard rows", cost=1),
    "balance_cascade": _ensemble("under_sampled.BalanceCascade",
                                 "trees on balanced draws, as the easy rows are dropped", cost=1),
    "smote_boost": _ensemble("boosted.SMOTEBoost", "AdaBoost with SMOTE in each round", cost=10),
    "ada_cost": _ensemble("boosted.AdaCost", "AdaBoost where a rare row costs more", cost=3),
}
# fmt: on

_BY_CLASS = {
    (row.path.partition(".")[0], row.path.rpartition(".")[2]): row
    for row in (RESAMPLERS | MODELS).values()
}


def traits_of(cls: type) -> Builtin:
    """The row of a class or of its nearest ancestor, however the spec names it."""
    names = ((base.__module__.partition(".")[0], base.__name__) for base in cls.__mro__)
    return next((_BY_CLASS[name] for name in names if name in _BY_CLASS), Builtin())
