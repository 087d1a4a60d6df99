# The paper's own aim: any similarity of two objects. Here they are time series, and the similarity
# is costly and indefinite. docs/objects.md says how to get the data and dtaidistance.
title: Time warping as the similarity
datasets:
  vowels:
    title: Japanese vowels
    path: ../benchmarks/data/JapaneseVowels.jsonl
    <<: &series {objects: series, target: label, task: classification, folds: 5}
  power:
    title: Italian power demand
    path: ../benchmarks/data/ItalyPowerDemand.jsonl
    <<: *series
methods:
  svm:
    title: SVM
    model: svm
    params: {kernel: warping.likeness}
    sweep: {kernel.width: &widths [0.5, 1, 2, 4, 8], C: [1, 10, 100]}
  neighbours: {title: Neighbours, model: warping.Neighbours, sweep: {n_neighbors: [1, 3, 9]}}
  random:
    title: NSVN, random
    model: nsvn
    params: {kernel: warping.likeness, supports: random}
    sweep: {kernel.width: *widths, m: [5, 10, 20, 40]}
  greedy:
    title: NSVN, greedy
    model: nsvn
    params: {kernel: warping.likeness}
    sweep: {kernel.width: *widths, m: [5, 10, 20, 40]}
