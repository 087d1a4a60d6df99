# The plot in the README: error against support vectors.
title: Error against support vectors
repeats: 3
datasets:
  spambase:
  magic:
  usps:
methods:
  svc:
    title: tuned SVM
    model: peers.IntelSVC
    sweep: {gamma: [0.1, 0.4, 1.6], C: [0.1, 1, 10, 100]}
  nsvn:
    title: NSVN
    model: nsvn
    sweep: {m: [4, 8, 16, 32, 64, 128, 256]}
