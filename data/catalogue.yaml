# The datasets that nsvn knows by name.
#
#   files        each file's name, and the addresses to try in turn (an archive may hold it)
#   read         the reader's options, as for a dataset with a path
#   inputs       keep this many last columns: copies differ in their leading id columns
#   classes      the labels in order, for a table of numbers whose copies spell them differently
#   complete     drop the rows with a missing value
#   fingerprint  see README.md in this folder; a copy that differs is refused
#   bundled      the copy in this folder
#   images       image n is in group n // per_class; groups that no label lists are dropped
#   sklearn      a function of sklearn.datasets; `target` is classes, values, or cut at the median

# Table 1

breast-cancer:
  origin: UCI Machine Learning Repository, Breast Cancer Wisconsin (Original); the 683 complete rows
  licence: CC BY 4.0
  citation: W. H. Wolberg, University of Wisconsin Hospitals, 1990. doi:10.24432/C5HP4Z
  files:
    breast-cancer-wisconsin.data:
      - https://archive.ics.uci.edu/static/public/15/breast+cancer+wisconsin+original.zip
      - https://archive.ics.uci.edu/ml/machine-learning-databases/breast-cancer-wisconsin/breast-cancer-wisconsin.data
  inputs: 9
  classes: [benign, malignant]
  complete: true
  bundled: breast-cancer.csv
  fingerprint: 55160099446809c6c76094adb20acbeefd5c93aa90c8660cb86a558112ae2283

ionosphere:
  origin: UCI Machine Learning Repository, Ionosphere
  licence: CC BY 4.0
  citation: V. Sigillito, S. Wing, L. Hutton and K. Baker, 1989. doi:10.24432/C5W01B
  files:
    ionosphere.data:
      - https://archive.ics.uci.edu/static/public/52/ionosphere.zip
      - https://archive.ics.uci.edu/ml/machine-learning-databases/ionosphere/ionosphere.data
  inputs: 34
  classes: [bad, good]
  bundled: ionosphere.csv
  fingerprint: 0668807f0d59342e16e18ff8957bea313b3ab896893357b3a32dc21e0b1e14a4

diabetes:
  origin: The Pima Indians Diabetes data. It was withdrawn over consent, so nsvn never ships or downloads it
  licence: None. Use --from only with a copy that you may use
  citation: National Institute of Diabetes and Digestive and Kidney Diseases
  files: {pima-indians-diabetes.data: []}
  inputs: 8
  classes: [negative, positive]
  fingerprint: 3e5bd23b2c24c83178bcc3a4649e4339c1a248d5bead9c896b19af974b2cdee5

diabetes-progression:
  origin: scikit-learn's diabetes data, with the target cut at its median
  licence: As distributed with scikit-learn
  citation: &efron B. Efron, T. Hastie, I. Johnstone and R. Tibshirani, Least Angle Regression, 2004
  sklearn: {function: load_diabetes, return_X_y: true, scaled: false, target: median}

corel:
  origin: The Corel-1000 photographs as colour histograms, nature against the rest, without the drawings
  licence: No terms were found, so it is never shipped
  citation: J. Z. Wang, J. Li and G. Wiederhold, SIMPLIcity, 2001
  files:
    test1.tar: [http://wang.ist.psu.edu/~jwang/test1.tar]
  images: {per_class: 100, labels: {nature: [1, 5, 6, 7, 8], other: [0, 2, 3, 9]}}
  fingerprint: 2b77e07fdb475a15414e846deaad0272e186e8d7b86cca847a5ef8e3e6940bb4

# The benchmark

adult:
  origin: UCI Machine Learning Repository, Adult; its two files pooled
  licence: &uci Not verified; see the dataset's page at UCI
  citation: B. Becker and R. Kohavi
  files:
    adult.data: [https://archive.ics.uci.edu/ml/machine-learning-databases/adult/adult.data]
    adult.test: [https://archive.ics.uci.edu/ml/machine-learning-databases/adult/adult.test]
  fingerprint: 060b8c4d346b17e1eb2e2800d08176b2d72d8beab575e99b92f73f3e3a97ba6d

banana:
  origin: Rätsch's benchmark collection, in KEEL's copy
  licence: &unknown Not verified
  citation: G. Rätsch
  files: {banana.dat: []}
  fingerprint: 6de145120f1e6c303117d758f948a97a839e86562b8cdb115a4b9a5f5b41f0aa

ijcnn1:
  origin: The IJCNN 2001 competition; the training part in the LIBSVM collection
  licence: *unknown
  citation: D. Prokhorov, 2001
  files:
    ijcnn1: [https://www.csie.ntu.edu.tw/~cjlin/libsvmtools/datasets/binary/ijcnn1.bz2]
  fingerprint: ed0ac52ca0901c2924649ccaff2e32f08dcd4f8a0c1640eb737ba59a58518d71

letter:
  origin: UCI Machine Learning Repository, Letter Recognition
  licence: *uci
  citation: D. Slate
  files:
    letter-recognition.data:
      - https://archive.ics.uci.edu/ml/machine-learning-databases/letter-recognition/letter-recognition.data
  read: {target: 1}
  fingerprint: b3effa23289390a536959f595f8afd1fbe7b3fedc9c23473897ab6559581fde5

magic:
  origin: UCI Machine Learning Repository, MAGIC Gamma Telescope
  licence: *uci
  citation: R. Bock
  files:
    magic04.data: [https://archive.ics.uci.edu/ml/machine-learning-databases/magic/magic04.data]
  fingerprint: 080090baf48cff73cefb8a2d604f55edbd17d9309eccab21eb3956ecc6889d96

phoneme:
  origin: The ELENA project's phoneme data
  licence: *unknown
  citation: The ELENA project
  files: {phoneme.csv: []}
  fingerprint: b35e995260e7d29da473dc4113be03b80dea55e5d45a03ffcca8f4062d1defe8

ringnorm:
  origin: 7,400 rows from Breiman's ringnorm generator, already standardised
  licence: *unknown
  citation: L. Breiman
  files: {ringnorm.csv: []}
  fingerprint: 13df51ae8c79cbad12e4f7cc4f331012544e1930a42f07492a0ca7c4f1a8b35b

skin:
  origin: UCI Machine Learning Repository, Skin Segmentation
  licence: *uci
  citation: R. Bhatt and A. Dhall
  files:
    Skin_NonSkin.txt: [https://archive.ics.uci.edu/ml/machine-learning-databases/00229/Skin_NonSkin.txt]
  fingerprint: edf670d36efbad9af3eca090afb1628dc20fc6a47352e57c63eef1e231549d80

spambase:
  origin: UCI Machine Learning Repository, Spambase
  licence: *uci
  citation: M. Hopkins, E. Reeber, G. Forman and J. Suermondt
  files:
    spambase.data: [https://archive.ics.uci.edu/ml/machine-learning-databases/spambase/spambase.data]
  fingerprint: 706f0f74d9834f661de15274da6727d81955b258cdd7c50a4d80d15f15e5e5b4

splice:
  origin: UCI's Splice-junction Gene Sequences, in Weka's ARFF copy, without the name column
  licence: *uci
  citation: G. Towell, M. Noordewier and J. Shavlik
  files: {splice.arff: []}
  inputs: 60
  fingerprint: 30b33c22cf9182b0ed2afe413a53ab212327b7e142c4d5b08ac380fa9e78b9f8

twonorm:
  origin: 7,400 rows from Breiman's twonorm generator
  licence: *unknown
  citation: L. Breiman
  files: {twonorm.dat: []}
  fingerprint: 1b4c44f79506d52a3e6d1ac2e60722957ce11115683fa1606ff5db04c6fac8f0

usps:
  origin: US postal digits, in the copy of The Elements of Statistical Learning; its two files pooled
  licence: *unknown
  citation: Y. LeCun et al.
  files:
    zip.train: [https://hastie.su.domains/ElemStatLearn/datasets/zip.train.gz]
    zip.test: [https://hastie.su.domains/ElemStatLearn/datasets/zip.test.gz]
  read: {target: 1}
  fingerprint: 929706353f738a9736b6a27d3773d3c7983761797c36f842aadbf8958d2ca773

# Offline examples

diabetes-score:
  origin: scikit-learn's diabetes data, with its target as a number
  licence: As distributed with scikit-learn
  citation: *efron
  sklearn: {function: load_diabetes, return_X_y: true, scaled: false, target: values}

digits:
  origin: scikit-learn's copy of UCI's Optical Recognition of Handwritten Digits
  licence: As distributed with scikit-learn
  citation: E. Alpaydin and C. Kaynak, 1998
  sklearn: {function: load_digits, return_X_y: true}

friedman:
  origin: 5,000 rows from scikit-learn's make_friedman1, with unit noise
  licence: &generated Generated on your machine
  citation: J. Friedman, Multivariate Adaptive Regression Splines, 1991
  sklearn: {function: make_friedman1, n_samples: 5000, noise: 1, random_state: 1, target: values}

hastie:
  origin: 6,000 rows from scikit-learn's make_hastie_10_2
  licence: *generated
  citation: T. Hastie, R. Tibshirani and J. Friedman, The Elements of Statistical Learning, 2009
  sklearn: {function: make_hastie_10_2, n_samples: 6000, random_state: 1}

moons:
  origin: 6,000 rows from scikit-learn's make_moons, with noise 0.3
  licence: *generated
  citation: The scikit-learn developers
  sklearn: {function: make_moons, n_samples: 6000, noise: 0.3, random_state: 1}
