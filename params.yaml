# Every setting of the pipeline. Edit one and run `dvc repro`, or try one with
# `dvc exp run -S noise.rate=0.2`.

# A data set is one entry, named with letters, digits, `_` and `-`. It needs a `path` and a `target`:
#
#   churn:
#     path: input/customers.csv   # delimited text, Excel, Parquet or ARFF
#     target: Churn               # a column's name, or its position (0 is the first, -1 the last)
#     positive: "Yes"             # of two classes; by default the rarer
#     threshold: {recall: 0.8}    # when to predict that class; by default when it is the likelier
#     class_weight: balanced      # every class counts alike, however rare
#     types: {zip: category}      # number, category, date or text, where the guess is wrong
#     drop: [notes]               # columns to leave out
#     group: household            # rows that share this stay on one side of every split
#     annotator: agent            # who gave each label
#     overrides: {tuned: {adaboost: {max_depth: 4}}}
#
# For a separate test file, `path` is a folder, and `train` and `test` name two files in it.
# The `download` stage fetches the paths under data/downloads.
datasets:
  adult:
    path: data/downloads/adult.csv
    target: income
    copies: anywhere  # as in the paper; by default equal rows stay on one side of the split
    positive: ">50K"
  covertype:
    path: data/downloads/covertype.csv
    target: cover_type
    copies: anywhere
  dota2:
    path: data/downloads/dota2.csv
    target: winner
    copies: anywhere
    positive: "1"
    types: {cluster: category, game_mode: category, game_type: category}
  isolet:
    path: data/downloads/isolet.csv
    target: letter
    copies: anywhere
    overrides:
      fair:
        adaboost:
          learning_rate: 0.5  # at 1, stumps on 26 classes fall far below the published accuracy

split:
  test_size: 0.3  # the share of each class that is set aside for testing
  seed: 1

# Flips training labels on purpose. Test labels stay as they are.
noise:
  rate: 0.0
  kind: uniform  # or class_to_class
  seed: 2

# Each experiment fits AdaBoost, NB, ADA+NB and NB+ADA, and scores them on every test row.
# `adaboost` and `nb` take the parameters of adanb's classifiers.
experiments:
  # The paper's models and rule. It gives no rounds or learning rate: these match its tables.
  fair:
    text_columns: codes  # text is read as ordinal codes
    seed: 0
    adaboost:
      algorithm: SAMME.R  # or SAMME, M1
      n_estimators: 64
      learning_rate: 1.0
      max_depth: 1
    nb:
      all_gaussian: true
      variance_floor: shared  # as in scikit-learn; or column
      var_smoothing: 1.0e-9
    filter:
      rule: misclassified
  # adanb's defaults, which `adanb predict` uses. `auto` is chosen on the training rows.
  tuned:
    text_columns: categories
    seed: 0
    adaboost:
      n_estimators: auto
      learning_rate: auto
      max_depth: auto
    nb:
      numeric: auto  # or gaussian, binned
      alpha: 1.0  # added to every count
    filter:
      rule: posterior  # or misclassified, consensus

# Adds the `paper` experiment: `fair`'s plain models, with each hybrid scored only on the test rows
# that its judge gets right. That recreates the published tables, but says nothing of new rows.
paper: true

# Studies compare many classifiers over many splits; adanb's docs/studies.md has every key.
# Only those listed here run, such as `run_studies: [noise]`.
run_studies: []

studies:
  # How each classifier stands up to flipped training labels.
  noise:
    datasets: {adult: null}  # null is the entry of that name under `datasets`
    classifiers:
      NB+ADA: nb_ada
      AdaBoost: adaboost
      Forest: forest
      HGB: {use: sklearn.ensemble.HistGradientBoostingClassifier, early_stopping: true}
    resampling: holdout  # or kfold, bootstrap
    repeats: 3
    noise_rates: [0, 0.1, 0.2, 0.3]
    noise_kind: class_to_class  # or uniform

  # Two published comparisons. Put their files in input/ first.
  xapi:
    datasets:
      xapi: {path: input/xAPI-Edu-Data.csv, target: Class}
    classifiers:
      NB: {use: nb, numeric: gaussian}
      CART unpruned: {use: cart, criterion: entropy, pruning: null}
      CART at cp 0.02: {use: cart, criterion: entropy, pruning: 0.02}
      CART pruned by CV: {use: cart, criterion: entropy}
      C4.5: c45
    resampling: holdout
    test_size: 0.2917  # 140 of 480 rows
    repeats: 100
  ensembles: &ensembles
    datasets:
      cm1: {path: input/cm1.arff, target: defects}
      adult: null
    classifiers:
      NB: &nb {use: nb, numeric: gaussian}
      Tree: c45
      Forest: &forest {use: forest, n_estimators: 10}
      Bagged NB: {use: bagging, estimator: *nb}
      Bagged tree: {use: bagging, estimator: c45}
      Bagged forest: {use: bagging, estimator: *forest}
      Boosted NB: {use: adaboost_m1, estimator: *nb}
      Boosted tree: {use: adaboost_m1, estimator: c45}
      Boosted forest: {use: adaboost_m1, estimator: *forest}
    resampling: kfold
    folds: 10
  ensembles_bootstrap:
    <<: *ensembles
    resampling: bootstrap
    repeats: 5
