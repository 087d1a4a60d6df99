# Section 3.1 says that Doom II copes best with label noise. Every loss gets the same splits, the
# same flipped labels and the same supports. A fixed weight decay would decide the verdict, so
# each loss chooses its own.
title: The losses under label noise
repeats: 30
copies: anywhere  # equal rows may fall on both sides of a split, as in the paper
datasets:
  noise-0:  {title: No noise,  source: breast-cancer, split: &split [200, 200, 283]}
  noise-10: {title: 10% noise, source: breast-cancer, split: *split, label_noise: 0.1}
  noise-20: {title: 20% noise, source: breast-cancer, split: *split, label_noise: 0.2}
  noise-30: {title: 30% noise, source: breast-cancer, split: *split, label_noise: 0.3}
methods:  # each is compared with the first, which is the paper's
  tanh-squared: &method
    model: nsvn
    params: &fixed {loss: tanh-squared, kernel: {name: rbf, width: 2}, m: 20, supports: random, draws: 10, learn: weights}
    sweep: {weight_decay: [1e-1, 1e-2, 1e-3, 1e-4]}
  doom2:         {<<: *method, params: {<<: *fixed, loss: doom2}}
  logitboost:    {<<: *method, params: {<<: *fixed, loss: logitboost}}
  exponential:   {<<: *method, params: {<<: *fixed, loss: exponential}}
  squared:       {<<: *method, params: {<<: *fixed, loss: squared}}
  squared-hinge: {<<: *method, params: {<<: *fixed, loss: squared-hinge}}
