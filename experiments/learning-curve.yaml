# Error against the number of training rows, on the same test rows throughout.
# Draw it with `nsvn report --plot curves --out curve.pdf`.
title: A learning curve on ionosphere
repeats: 2
datasets:
  ionosphere:
    title: Ionosphere
    standardize: false
    folds: 5
    sweep: {train_rows: [12, 25, 50, 100, 200]}
methods:
  svm: {title: SVM, model: svm, sweep: {kernel.width: [4, 1, 0.25], C: [1, 10, 100]}}
  nsvn:
    title: NSVN
    model: nsvn
    inherit: {kernel: svm}
    params: {loss: tanh-squared, supports: random, draws: 10, learn: weights, weight_decay: 1e-4}
    sweep: {m: [5, 10, 30]}
