# The paper's second experiment: a similarity that is learned, and is not even symmetric.
title: The MLP similarity on breast cancer
repeats: 30
copies: anywhere  # equal rows may fall on both sides of a split, as in the paper
datasets:
  breast-cancer: {title: Breast Cancer, split: [200, 200, 283]}
methods:
  mlp: &mlp
    title: MLP
    model: nsvn
    params: &params
      kernel: {name: mlp, hidden: 3}
      learn: kernel  # the MLP's weights are trained with α
      loss: tanh-squared
      supports: random
      draws: 10
      weight_decay: 1e-2
    sweep:
      m: [5, 10, 20, 30]
    note: The penalties on α and on the MLP's weights are ours; the paper has none.
  untrained:  # the control: the same similarity, left at its random start
    <<: *mlp
    title: Untrained
    params: {<<: *params, learn: weights}
    sweep:
      weight_decay: [1e-2, 1e-4, 1e-6]  # its values are smaller, so its α must be free to be larger
      m: [5, 10, 20, 30]
    note: null
paper:
  breast-cancer:
    mlp: {n_support: 30, test_error: 0.030, valid_test_error: 0.031}
