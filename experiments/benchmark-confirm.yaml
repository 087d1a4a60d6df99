# As benchmark-tables.yaml, on tables that played no part in shaping the default.
title: The default NSVN beside LightGBM, on tables that it was not tuned on
repeats: 3
threads: 2
datasets:
  arrests: &classes
    path: ../benchmarks/data/arrests.csv.gz
    task: classification
    metric: log_loss
    split: [0.75, 0, 0.25]
    standardize: false
  grid: {<<: *classes, path: ../benchmarks/data/grid.csv.gz}
  lending: {<<: *classes, path: ../benchmarks/data/lending.csv.gz}
  remote: {<<: *classes, path: ../benchmarks/data/remote.csv.gz}
  abalone: &values
    path: ../benchmarks/data/abalone.csv.gz
    task: regression
    metric: rmse
    split: [0.75, 0, 0.25]
    standardize: false
  income: {<<: *values, path: ../benchmarks/data/income.csv.gz}
  movies: {<<: *values, path: ../benchmarks/data/movies.csv.gz}
  puma: {<<: *values, path: ../benchmarks/data/puma.csv.gz}
methods:
  lightgbm: {model: table_peers.LightGBM, raw: true}
  nsvn: {model: table_peers.NSVN, raw: true}
