# Run benchmarks/prepare.py first, in a checkout: it writes the three files.
title: The default NSVN beside a tuned SVR
repeats: 3
threads: 2
datasets:
  friedman:
  concrete: {path: ../benchmarks/data/concrete.csv}
  ames: {path: ../benchmarks/data/ames.csv, target: log_price, set: {methods.nsvn.raw: true}}
  diamonds: {path: ../benchmarks/data/diamonds.csv, target: price, split: [6000, 2000, 2000], set: {methods.nsvn.raw: true}}
methods:
  svr:
    model: peers.IntelSVR
    sweep: {C: [1, 10, 100], gamma: [0.1, 0.4, 1.6, 6.4]}
    refit: true
  nsvn: {model: nsvn_cli.NSVNRegressor, refit: true}
