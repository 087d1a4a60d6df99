# Section 3.2's first way to choose supports: every training row is a candidate, and λ Σ|α| is added
# to the paper's loss. It is set beside the third way, which Table 1 uses.
title: The L1 penalty beside random supports
repeats: 30
copies: anywhere  # equal rows may fall on both sides of a split, as in the paper
datasets:
  breast-cancer: {title: Breast Cancer, split: [200, 200, 283]}
  ionosphere: {title: Ionosphere, split: [100, 100, 151], standardize: false}
methods:
  random:
    model: nsvn
    params: {<<: &fixed {kernel: rbf, loss: tanh-squared, learn: weights}, supports: random, draws: 10, weight_decay: 1e-4}
    sweep: {kernel.width: &widths [4, 1, 0.25], m: [5, 10, 20, 45, 80]}
  l1:
    model: nsvn
    params: {<<: *fixed, supports: l1}
    sweep: {kernel.width: *widths, l1: [3e-2, 1e-2, 3e-3, 1e-3, 3e-4]}
