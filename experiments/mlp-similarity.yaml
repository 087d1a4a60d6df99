# The paper's second experiment: a similarity that is learned, and is not even symmetric.
title: The MLP similarity on breast cancer
repeats: 30
copies: anywhere  # equal rows may fall on both sides of a split, as in the paper
datasets:
  breast-cancer: {title: Breast Cancer, split: [200, 200, 283]}
methods:
  mlp:
    title: MLP
    model: nsvn
    params:
      kernel: {name: mlp, hidden: 3}
      learn: kernel  # the MLP's weights are trained with α
      loss: tanh-squared
      supports: random
      draws: 10
      weight_decay: 1e-2
    sweep:
      m: [5, 10, 20, 30]
    note: The penalties on α and on the MLP's weights are ours; the paper has none.
paper:
  breast-cancer:
    mlp: {n_support: 30, test_error: 0.030, valid_test_error: 0.031}
