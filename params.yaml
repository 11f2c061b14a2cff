# Every setting of the pipeline. Edit one and run `dvc repro`, or try one with
# `dvc exp run -S noise.rate=0.2`.

# A data set is one entry, named with letters, digits, `_` and `-`. It needs a `path` and a `target`:
#
#   churn:
#     path: input/customers.csv   # delimited text, Excel, Parquet or ARFF
#     target: Churn               # a column's name, or its position (0 is the first, -1 the last)
#     positive: "Yes"             # of two classes; by default the rarer
#     types: {zip: category}      # number, category or date, where the guess is wrong
#     drop: [notes]               # columns to leave out
#     group: household            # rows that share this stay on one side of every split
#     overrides: {tuned: {adaboost: {max_depth: 4}}}
#
# For a separate test file, `path` is a folder, and `train` and `test` name two files in it.
# The `download` stage fetches the paths under data/downloads.
datasets:
  adult:
    path: data/downloads/adult.csv
    target: income
    positive: ">50K"
  covertype:
    path: data/downloads/covertype.csv
    target: cover_type
  dota2:
    path: data/downloads/dota2.csv
    target: winner
    positive: "1"
    types: {cluster: category, game_mode: category, game_type: category}
  isolet:
    path: data/downloads/isolet.csv
    target: letter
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

# Longer comparisons of many classifiers. Only those named in `run_studies` are run.
run_studies: []
studies: {}
