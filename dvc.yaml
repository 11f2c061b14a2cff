# A stage reruns when one of its `params` (keys of params.yaml) or `deps` (files) changes.
stages:
  # Also checks all of params.yaml, so that a mistake stops the run before any result is touched.
  download:
    cmd: python src/download.py
    params:
      - params.yaml:
    deps:
      - src/download.py
      - src/adanb/io
      - src/adanb/learning/columns
      - src/adanb/project
    outs:
      - data/downloads: {persist: true}

  preprocess:
    foreach: ${datasets}
    do:
      cmd: python src/preprocess.py ${key}
      params:
        - datasets.${key}
      deps:
        - ${item.path}
        - data/downloads/ready
        - src/preprocess.py
        - src/adanb/io
        - src/adanb/learning
        - src/adanb/project
      outs:
        - data/prepared/${key}

  split:
    foreach: ${datasets}
    do:
      cmd: python src/split.py ${key}
      params:
        - datasets.${key}
        - split
        - noise
      deps:
        - data/prepared/${key}
        - src/split.py
        - src/adanb/learning
        - src/adanb/project
      outs:
        - data/split/${key}
        - data/outcomes/${key}/truth.json

  train_adaboost:
    matrix: &each_model
      dataset: ${datasets}
      experiment: ${experiments}
    cmd: python src/train_adaboost.py ${item.experiment} ${item.dataset}
    params:
      - datasets.${item.dataset}
      - experiments.${item.experiment}.adaboost
      - experiments.${item.experiment}.filter
      - experiments.${item.experiment}.seed
      - experiments.${item.experiment}.text_columns
    deps:
      - data/split/${item.dataset}
      - src/train_adaboost.py
      - src/adanb/learning
      - src/adanb/project
    outs:
      - data/models/${item.experiment}/${item.dataset}/adaboost.adanb
      - data/row-scores/${item.experiment}/${item.dataset}/adaboost.adanb
      - data/outcomes/${item.dataset}/${item.experiment}/adaboost.npz

  train_nb:
    matrix: *each_model
    cmd: python src/train_nb.py ${item.experiment} ${item.dataset}
    params:
      - datasets.${item.dataset}
      - experiments.${item.experiment}.nb
      - experiments.${item.experiment}.filter
      - experiments.${item.experiment}.seed
      - experiments.${item.experiment}.text_columns
    deps:
      - data/split/${item.dataset}
      - src/train_nb.py
      - src/adanb/learning
      - src/adanb/project
    outs:
      - data/models/${item.experiment}/${item.dataset}/nb.adanb
      - data/row-scores/${item.experiment}/${item.dataset}/nb.adanb
      - data/row-scores/${item.experiment}/${item.dataset}/linear.adanb
      - data/outcomes/${item.dataset}/${item.experiment}/nb.npz

  filter_noise:
    matrix: *each_model
    cmd: python src/filter_noise.py ${item.experiment} ${item.dataset}
    params:
      - datasets.${item.dataset}
      - experiments.${item.experiment}.filter
      - experiments.${item.experiment}.seed
    deps:
      - data/row-scores/${item.experiment}/${item.dataset}
      - data/split/${item.dataset}
      - checks/${item.dataset}.csv
      - src/filter_noise.py
      - src/adanb/io
      - src/adanb/learning
      - src/adanb/project
    outs:
      - data/noise/${item.experiment}/${item.dataset}
      - data/outcomes/${item.dataset}/${item.experiment}/filtering.json
      - data/outcomes/${item.dataset}/${item.experiment}/review.json

  train_hybrid:
    matrix: *each_model
    cmd: python src/train_hybrid.py ${item.experiment} ${item.dataset}
    params:
      - datasets.${item.dataset}
      - experiments.${item.experiment}
    deps:
      - data/split/${item.dataset}
      - data/models/${item.experiment}/${item.dataset}/adaboost.adanb
      - data/models/${item.experiment}/${item.dataset}/nb.adanb
      - data/row-scores/${item.experiment}/${item.dataset}
      - data/noise/${item.experiment}/${item.dataset}
      - src/train_hybrid.py
      - src/adanb/learning
      - src/adanb/project
    outs:
      - data/models/${item.experiment}/${item.dataset}/ada_nb.adanb
      - data/models/${item.experiment}/${item.dataset}/nb_ada.adanb
      - data/outcomes/${item.dataset}/${item.experiment}/ada_nb.npz
      - data/outcomes/${item.dataset}/${item.experiment}/nb_ada.npz

  evaluate:
    cmd: python src/evaluate.py
    params:
      - datasets
      - experiments
      - noise.rate
      - paper
    deps:
      - data/outcomes
      - src/evaluate.py
      - src/adanb/learning
      - src/adanb/project
      - src/adanb/reporting
    outs:
      - data/scores.json
      - jackknife.json: {cache: false}
      - results.md: {cache: false}
      - metrics: {cache: false}

  plot:
    cmd: python src/plot.py
    deps:
      - data/scores.json
      - src/plot.py
      - src/adanb/project
      - src/adanb/reporting
    outs:
      - plots: {cache: false}

  # Optional: `run_studies` is empty by default.
  study:
    foreach: ${run_studies}
    do:
      cmd: python src/study.py ${item}
      params:
        - datasets
        - studies.${item}
      deps:
        - data/prepared
        - input
        - src/study.py
        - src/adanb
      outs:
        - studies/${item}: {cache: false}

# What `dvc metrics` and `dvc exp show` list. `metrics` is every model's.
metrics:
  - metrics

plots:
  - plots
  - plots/roc: {x: false_positive_rate, y: true_positive_rate}
  - plots/precision_recall: {x: recall, y: precision}
  - plots/calibration: {x: predicted, y: observed}
