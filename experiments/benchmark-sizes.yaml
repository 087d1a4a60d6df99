# The tables and splits of benchmark-tables.yaml, under budgets. Nothing here is timed.
title: Loss against bytes
repeats: 3
datasets:
  adult: &classes
    path: ../benchmarks/data/adult.csv.gz
    task: classification
    metric: log_loss
    split: [0.75, 0, 0.25]
    standardize: false
  cells: {<<: *classes, path: ../benchmarks/data/cells.csv.gz}
  churn: {<<: *classes, path: ../benchmarks/data/churn.csv.gz}
  credit: {<<: *classes, path: ../benchmarks/data/credit.csv.gz}
  email: {<<: *classes, path: ../benchmarks/data/email.csv.gz}
  hpc: {<<: *classes, path: ../benchmarks/data/hpc.csv.gz}
  magic: {<<: *classes, path: ../benchmarks/data/magic.csv.gz}
  page-blocks: {<<: *classes, path: ../benchmarks/data/page-blocks.csv.gz}
  phoneme: {<<: *classes, path: ../benchmarks/data/phoneme.csv.gz}
  spambase: {<<: *classes, path: ../benchmarks/data/spambase.csv.gz}
  ames: &values
    path: ../benchmarks/data/ames.csv.gz
    task: regression
    metric: rmse
    split: [0.75, 0, 0.25]
    standardize: false
  bikes: {<<: *values, path: ../benchmarks/data/bikes.csv.gz}
  casp: {<<: *values, path: ../benchmarks/data/casp.csv.gz}
  compactiv: {<<: *values, path: ../benchmarks/data/compactiv.csv.gz}
  computers: {<<: *values, path: ../benchmarks/data/computers.csv.gz}
  diamonds: {<<: *values, path: ../benchmarks/data/diamonds.csv.gz}
  hotel: {<<: *values, path: ../benchmarks/data/hotel.csv.gz}
  housing: {<<: *values, path: ../benchmarks/data/housing.csv.gz}
methods:
  lightgbm: {model: table_peers.LightGBM, raw: true}
  nsvn-1kB: {model: table_peers.NSVN, params: {max_bytes: 1000}, raw: true}
  lightgbm-1kB: {model: table_peers.LightGBM, params: {max_bytes: 1000}, raw: true}
  mlp-1kB: {model: table_peers.MLP, params: {max_bytes: 1000}, raw: true}
  nsvn-2kB: {model: table_peers.NSVN, params: {max_bytes: 2000}, raw: true}
  lightgbm-2kB: {model: table_peers.LightGBM, params: {max_bytes: 2000}, raw: true}
  mlp-2kB: {model: table_peers.MLP, params: {max_bytes: 2000}, raw: true}
  nsvn-4kB: {model: table_peers.NSVN, params: {max_bytes: 4000}, raw: true}
  lightgbm-4kB: {model: table_peers.LightGBM, params: {max_bytes: 4000}, raw: true}
  mlp-4kB: {model: table_peers.MLP, params: {max_bytes: 4000}, raw: true}
  nsvn-16kB: {model: table_peers.NSVN, params: {max_bytes: 16000}, raw: true}
  lightgbm-16kB: {model: table_peers.LightGBM, params: {max_bytes: 16000}, raw: true}
  mlp-16kB: {model: table_peers.MLP, params: {max_bytes: 16000}, raw: true}
  nsvn-64kB: {model: table_peers.NSVN, params: {max_bytes: 64000}, raw: true}
  lightgbm-64kB: {model: table_peers.LightGBM, params: {max_bytes: 64000}, raw: true}
  paper: {model: table_peers.Paper, raw: true}  # under no budget
