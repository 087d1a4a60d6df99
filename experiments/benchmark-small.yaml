# Datasets of a few hundred rows, where an SVM's search is quick and hard to beat.
title: The default NSVN beside a tuned SVC, on small data
repeats: 20
datasets:
  breast-cancer:
  ionosphere:
  diabetes-progression:
  glass: {path: ../benchmarks/data/Glass.csv}
  sonar: {path: ../benchmarks/data/Sonar.csv}
  vehicle: {path: ../benchmarks/data/Vehicle.csv}
  votes:
    path: ../benchmarks/data/HouseVotes84.csv
    target: Class
    set: {methods.nsvn.raw: true, methods.no-kernel-ridge.raw: true, methods.no-jitter.raw: true}
  vowel: {path: ../benchmarks/data/Vowel.csv, columns: {V1: ignore}}
methods:
  svc:
    model: peers.SVC
    sweep: {C: [1, 10, 100], gamma: [0.1, 0.4, 1.6, 6.4]}
    refit: true
  nsvn: {model: nsvn_cli.NSVNClassifier, refit: true}
  no-kernel-ridge: &without
    model: table_peers.NSVN
    params: {constants: {MOST_KERNEL_ROWS: 0}}
    refit: true
    datasets: [breast-cancer, ionosphere, diabetes-progression, glass, sonar, vehicle, votes]
  no-jitter: {<<: *without, params: {constants: {JITTER: 0}}}
