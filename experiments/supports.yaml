# The paper's open question: does it matter how the supports are chosen? Each choice gets ten.
title: Four ways to choose 10 supports
repeats: 30
copies: anywhere  # equal rows may fall on both sides of a split, as in the paper
datasets:
  breast-cancer: {title: Breast Cancer, split: [200, 200, 283]}
  ionosphere: {title: Ionosphere, split: [100, 100, 151], standardize: false}
  moons: {title: Moons, split: [1000, 1000, 4000]}
methods:
  random: &method
    model: nsvn
    params: {supports: random, draws: 10, <<: &fixed {m: 10, kernel: rbf, loss: tanh-squared, learn: weights, weight_decay: 1e-4}}
    sweep: {kernel.width: [4, 1, 0.25]}
  l1:       {<<: *method, params: {<<: *fixed, supports: l1}}
  svm:      {<<: *method, params: {<<: *fixed, supports: svm}}
  boundary: {<<: *method, params: {<<: *fixed, supports: boundary}}
