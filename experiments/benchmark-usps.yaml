# USPS on its published split, as ProtoNN's authors use it. It needs `nsvn fetch usps`.
title: The default NSVN on USPS, within a size
datasets:
  usps: {split: [7291, 0, 2007], shuffle: false, standardize: false}
methods:
  default: {model: nsvn}
  16kB: {model: nsvn, params: {max_bytes: 16000}}
  4kB: {model: nsvn, params: {max_bytes: 4000}}
