# The default NSVN beside a tuned SVM, on data that needs no download.
# `nsvn report --times` adds the times to fit and to predict.
title: The default NSVN beside a tuned SVM
repeats: 3
datasets:
  moons:
  hastie:
  digits:
  friedman:
methods:
  svm:
    title: SVM
    model: svm
    params: {kernel: rbf}
    sweep: {kernel.width: [4, 1, 0.25], C: [1, 10, 100]}
    refit: true  # on the training and validation rows together
  nsvn: {title: NSVN, model: nsvn, refit: true}
