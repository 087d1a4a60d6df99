# Only rows of the normal class are trained on. Validation and test rows hold both.
title: Novelty detection with a one-class SVM
repeats: 10
datasets:
  breast-cancer: {title: Breast Cancer, normal: benign}
  ionosphere: {title: Ionosphere, normal: good, standardize: false}
methods:
  one-class:
    model: svm
    params: {kernel: rbf}
    sweep: {kernel.width: [16, 4, 1, 0.25], nu: [0.05, 0.2, 0.5]}
  forest: {model: sklearn.ensemble.IsolationForest}
