# Section 4 of Vincent & Bengio (2000): an SVM and an NSVN with the same fixed kernel.
# docs/reproduction.md explains each choice that the paper leaves open.
title: Table 1 of Vincent & Bengio (2000)
seed: 0
repeats: 30  # random splits; the paper has one
copies: anywhere  # equal rows may fall on both sides of a split, as in the paper

methods:  # each keeps the point of its sweep with the lowest validation error, then the fewest supports
  svm:
    title: SVM
    model: svm
    params: {kernel: {name: rbf}}
    sweep:
      kernel.width: [4, 2, 1, 0.5, 0.25]  # σ² over the median squared training distance
      C: [0.1, 0.5, 1, 3, 5, 10, 15, 20, 50, 100]
  nsvn:
    title: NSVN
    model: nsvn
    inherit: {kernel: svm}  # "the same fixed kernel": the SVM's choice on this split
    params:
      loss: tanh-squared  # (tanh f(x) − 0.65 y)²
      supports: random
      draws: 10           # the draw with the lowest training loss is kept
      learn: weights      # α and b alone
      weight_decay: 1e-4
    sweep:
      m: [5, 10, 15, 20, 30, 45, 60, 80]
    note: The weight decay is ours; the paper has none.

datasets:  # split: training, validation and test rows, stratified by class
  breast-cancer:
    title: Breast Cancer
    split: [200, 200, 283]
  noisy-breast-cancer:
    title: Noisy Breast Cancer
    source: breast-cancer
    split: [200, 200, 283]
    label_noise: 0.2  # training labels only
  diabetes:  # the Pima data, if you have a copy that you may use
    title: Diabetes
    split: [200, 200, 368]
    otherwise:
      source: diabetes-progression
      split: [147, 147, 148]
      stand_in: Efron et al. (2004), with the target cut at its median. The Pima data was withdrawn.
  ionosphere:
    title: Ionosphere
    split: [100, 100, 151]
    standardize: false
  corel:
    title: Corel
    split: [296, 295, 296]
    standardize: false
    stand_in: Corel-1000, nature against the rest. The paper's images were never public.
    set:  # like --set, for this dataset alone
      methods.svm.params.kernel.name: histogram  # its width is σ over the median distance
      methods.nsvn.sweep.m: [5, 10, 15, 20, 30, 45, 60, 80, 100, 150, 200]

paper:  # shown beside our figures, never used in a fit
  breast-cancer:
    svm:  {C: 15,  n_support: 35,  test_error: 0.035, valid_test_error: 0.035}
    nsvn: {        n_support: 20,  test_error: 0.028, valid_test_error: 0.037}
  noisy-breast-cancer:
    svm:  {C: 0.1, n_support: 149, test_error: 0.035, valid_test_error: 0.037}
    nsvn: {        n_support: 10,  test_error: 0.045, valid_test_error: 0.041}
  diabetes:
    svm:  {C: 0.5, n_support: 123, test_error: 0.230, valid_test_error: 0.241}
    nsvn: {        n_support: 5,   test_error: 0.242, valid_test_error: 0.243}
  ionosphere:
    svm:  {C: 3,   n_support: 59,  test_error: 0.066, valid_test_error: 0.059}
    nsvn: {        n_support: 45,  test_error: 0.072, valid_test_error: 0.059}
  corel:
    svm:  {C: 20,  n_support: 197, test_error: 0.128, valid_test_error: 0.113}
    nsvn: {        n_support: 150, test_error: 0.125, valid_test_error: 0.113}
