# Settings are in params.yaml. `configure` hands each stage its own part of them as a small file,
# so an edit reruns only the stages that it concerns.
stages:
  configure:
    cmd: python src/configure.py
    params: [datasets, split, noise, experiments, paper, run_studies, studies]
    deps:
      - src/configure.py
      - src/adanb/__init__.py
      - src/adanb/runtime
      - src/adanb/pipeline/params.py
      - src/adanb/pipeline/study_params.py
      - src/adanb/data/settings.py
      - src/adanb/data/sources.py
    outs:
      - data/settings

  download:
    cmd: python src/download.py
    deps:
      - data/settings/download.json
      - src/download.py
      - src/adanb/__init__.py
      - src/adanb/runtime
      - src/adanb/data/download.py
      - src/adanb/data/sources.py
    outs:
      - data/downloads: {cache: false, persist: true}

  preprocess:
    foreach: ${datasets}
    do:
      cmd: python src/preprocess.py ${key}
      deps:
        - data/settings/${key}/preprocess.json
        - ${item.path}
        - src/preprocess.py
        - src/adanb/__init__.py
        - src/adanb/runtime
        - src/adanb/pipeline/preparing.py
        - src/adanb/pipeline/tables.py
        - src/adanb/data
      outs:
        # Kept when a file cannot be read, since `adanb predict` needs the schema.
        - data/prepared/${key}: {persist: true}

  split:
    foreach: ${datasets}
    do:
      cmd: python src/split.py ${key}
      deps:
        - data/settings/${key}/split.json
        - data/prepared/${key}
        - src/split.py
        - src/adanb/__init__.py
        - src/adanb/runtime
        - src/adanb/pipeline/splitting.py
        - src/adanb/pipeline/tables.py
        - src/adanb/classifiers/folds.py
        - src/adanb/evaluation/measures.py
        - src/adanb/evaluation/resampling.py
        - src/adanb/evaluation/significance.py
        - src/adanb/noise/injection.py
      outs:
        - data/split/${key}
        - data/outcomes/${key}/truth.json

  train_adaboost:
    matrix: &each_model
      dataset: ${datasets}
      experiment: ${experiments}
    cmd: python src/train_adaboost.py ${item.experiment} ${item.dataset}
    deps:
      - data/settings/${item.dataset}/${item.experiment}/shared.json
      - data/settings/${item.dataset}/${item.experiment}/adaboost.json
      - data/split/${item.dataset}
      - src/train_adaboost.py
      - src/adanb/__init__.py
      - src/adanb/runtime
      - src/adanb/pipeline/model_file.py
      - src/adanb/pipeline/tables.py
      - src/adanb/pipeline/training.py
      - src/adanb/classifiers
    outs:
      - data/models/${item.experiment}/${item.dataset}/adaboost.adanb
      - data/outcomes/${item.dataset}/${item.experiment}/adaboost.npy

  train_nb:
    matrix: *each_model
    cmd: python src/train_nb.py ${item.experiment} ${item.dataset}
    deps:
      - data/settings/${item.dataset}/${item.experiment}/shared.json
      - data/settings/${item.dataset}/${item.experiment}/nb.json
      - data/split/${item.dataset}
      - src/train_nb.py
      - src/adanb/__init__.py
      - src/adanb/runtime
      - src/adanb/pipeline/model_file.py
      - src/adanb/pipeline/tables.py
      - src/adanb/pipeline/training.py
      - src/adanb/classifiers
    outs:
      - data/models/${item.experiment}/${item.dataset}/nb.adanb
      - data/outcomes/${item.dataset}/${item.experiment}/nb.npy

  filter_noise:
    matrix: *each_model
    cmd: python src/filter_noise.py ${item.experiment} ${item.dataset}
    deps:
      - data/settings/${item.dataset}/${item.experiment}
      - data/split/${item.dataset}
      - src/filter_noise.py
      - src/adanb/__init__.py
      - src/adanb/runtime
      - src/adanb/pipeline/model_file.py
      - src/adanb/pipeline/tables.py
      - src/adanb/pipeline/training.py
      - src/adanb/classifiers
      - src/adanb/noise
      - src/adanb/pipeline/filtering.py
      - src/adanb/data/cells.py
      - src/adanb/data/writing.py
    outs:
      - data/noise/${item.experiment}/${item.dataset}
      - data/outcomes/${item.dataset}/${item.experiment}/filtering.json

  train_hybrid:
    matrix: *each_model
    cmd: python src/train_hybrid.py ${item.experiment} ${item.dataset}
    deps:
      - data/settings/${item.dataset}/${item.experiment}
      - data/split/${item.dataset}
      - data/noise/${item.experiment}/${item.dataset}
      - src/train_hybrid.py
      - src/adanb/__init__.py
      - src/adanb/runtime
      - src/adanb/pipeline/model_file.py
      - src/adanb/pipeline/tables.py
      - src/adanb/pipeline/training.py
      - src/adanb/classifiers
      - src/adanb/noise
      - src/adanb/pipeline/filtering.py
    outs:
      - data/models/${item.experiment}/${item.dataset}/ada_nb.adanb
      - data/models/${item.experiment}/${item.dataset}/nb_ada.adanb
      - data/outcomes/${item.dataset}/${item.experiment}/ada_nb.npy
      - data/outcomes/${item.dataset}/${item.experiment}/nb_ada.npy

  evaluate:
    cmd: python src/evaluate.py
    deps:
      - data/settings/evaluate.json
      - data/outcomes
      - src/evaluate.py
      - src/adanb/__init__.py
      - src/adanb/runtime
      - src/adanb/pipeline/scoring.py
      - src/adanb/evaluation/measures.py
      - src/adanb/evaluation/significance.py
      - src/adanb/reporting/markdown.py
      - src/adanb/reporting/published.py
      - src/adanb/reporting/results.py
      - src/adanb/reporting/tables.py
    outs:
      - data/scores.json
      - results.md: {cache: false}
    metrics:
      - metrics: {cache: false}

  plot:
    cmd: python src/plot.py
    deps:
      - data/scores.json
      - src/plot.py
      - src/adanb/__init__.py
      - src/adanb/runtime
      - src/adanb/reporting/figures.py
      - src/adanb/reporting/published.py
      - src/adanb/reporting/results.py
      - src/adanb/reporting/style.py
    plots:
      - plots: {cache: false}

  # Optional: `run_studies` is empty by default.
  study:
    foreach: ${run_studies}
    do:
      cmd: python src/study.py ${item}
      deps:
        - data/settings/studies/${item}.json
        - data/prepared
        - input
        - src/study.py
        - src/adanb  # a study may use any part of the package
      outs:
        - studies/${item}: {cache: false}
