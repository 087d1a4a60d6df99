# The default with one step switched off, on ten of the tables of benchmark-tables.yaml.
title: What each step earns
repeats: 1
datasets:
  churn: &classes
    path: ../benchmarks/data/churn.csv.gz
    task: classification
    metric: log_loss
    split: [0.75, 0, 0.25]
    standardize: false
  email: {<<: *classes, path: ../benchmarks/data/email.csv.gz}
  hpc: {<<: *classes, path: ../benchmarks/data/hpc.csv.gz}
  magic: {<<: *classes, path: ../benchmarks/data/magic.csv.gz}
  page-blocks: {<<: *classes, path: ../benchmarks/data/page-blocks.csv.gz}
  phoneme: {<<: *classes, path: ../benchmarks/data/phoneme.csv.gz}
  spambase: {<<: *classes, path: ../benchmarks/data/spambase.csv.gz}
  bikes: &values
    path: ../benchmarks/data/bikes.csv.gz
    task: regression
    metric: rmse
    split: [0.75, 0, 0.25]
    standardize: false
  compactiv: {<<: *values, path: ../benchmarks/data/compactiv.csv.gz}
  computers: {<<: *values, path: ../benchmarks/data/computers.csv.gz}
methods:
  default: &ours {model: table_peers.NSVN, raw: true}
  no teacher: {<<: *ours, params: {constants: {FEWEST_TAUGHT_ROWS: 1e9}}}
  straight curves: {<<: *ours, params: {constants: {KNOTS: 2}}}
  no made-up rows: {<<: *ours, params: {constants: {REAL_SHARE: 0.9999}}}
  no real rows: {<<: *ours, params: {constants: {REAL_SHARE: 0}}}
  trees alone teach:
    <<: *ours
    params: {constants: {TEACHER_PRIOR: 1e7, TEACHER_SHARES: {trees: 1, network: 0, linear: 1e-9}}}
  all supports kept: {<<: *ours, params: {constants: {PRUNING_HARM: -1, REGRESSION_PRUNING_HARM: -1}}}
  knots kept where they fit: {<<: *ours, params: {constants: {BYTE_PRICE: 0}}}
  16 bits: {<<: *ours, params: {constants: {ROUNDING_HARM: -1}}}
