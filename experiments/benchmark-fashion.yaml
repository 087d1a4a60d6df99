# Run benchmarks/prepare.py first, in a checkout: it writes the two files.
title: Fashion-MNIST
threads: 2
datasets:
  fashion:
    path: ../benchmarks/data/fashion-train.parquet
    test: ../benchmarks/data/fashion-test.parquet
    split: [60000, 0]
    standardize: false
methods:
  svc: {model: sklearnex.svm.SVC, params: {C: 10}}
  nsvn: {model: nsvn_cli.NSVNClassifier}
