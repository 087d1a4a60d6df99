title: ε-SVR, ν-SVR and the NSVN on the diabetes score
repeats: 10
datasets:
  diabetes-score: {title: Diabetes score}
methods:
  epsilon-svr:
    model: svm
    params: {kernel: rbf, epsilon: 0.3}  # in deviations of the target
    sweep: &grid {kernel.width: [16, 4, 1], C: [0.3, 1, 3, 10]}
  nu-svr: {model: svm, params: {kernel: rbf, nu: 0.5}, sweep: *grid}
  nsvn: {model: nsvn}
