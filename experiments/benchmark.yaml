# The default NSVN beside a tuned SVC and what else a user would try. docs/benchmark.md says how to
# get the data and the peers. Drop a peer that you lack with, for example, --set methods.rvm=null.
title: The default NSVN beside a tuned SVC
repeats: 3
threads: 2  # with --jobs 1: one fit at a time, on two cores

datasets:  # each split 60/20/20
  banana:
  phoneme:
  spambase:
  ringnorm: {otherwise: {path: ../benchmarks/data/ring.dat}}  # KEEL's copy
  splice:
    set: &raw {methods.nsvn.raw: true}  # it takes categories as they are
    otherwise: {path: ../benchmarks/data/splice.dat, set: *raw}
  magic:
  usps:
  letter:
  twonorm:
  ijcnn1:
  skin:
  adult: {set: *raw}

methods:  # refit: on the training and validation rows together
  svc:
    model: peers.IntelSVC
    sweep: {C: [1, 10, 100], gamma: [0.1, 0.4, 1.6, 6.4]}  # γ × the number of columns
    refit: true
  nsvn: {model: nsvn_cli.NSVNClassifier, refit: true}
  best-svc: {model: best_svc.BestSVC, inherit: {C: svc, gamma: svc}, refit: true}  # not timed
  paper: {model: peers.Paper, inherit: {gamma: svc}, sweep: {m: [10, 45, 200]}, refit: true}
  sklearn-svc:  # the same machine in scikit-learn, for its time to predict
    model: peers.SVC
    inherit: {C: svc, gamma: svc}
    refit: true
  logistic: {model: sklearn.linear_model.LogisticRegression, params: {max_iter: 1000}, refit: true}
  nystroem:
    model: peers.NystroemLogistic
    params: {C: 100}
    inherit: {m: nsvn.n_support}
    sweep: {gamma: [0.1, 0.4, 1.6, 6.4]}
    refit: true
  boosting: {model: sklearn.ensemble.HistGradientBoostingClassifier, refit: true}
  rvm:
    model: peers.RVM
    inherit: {gamma: svc}
    refit: true
    datasets: [banana]  # the others take too long
    time_limit: 600
