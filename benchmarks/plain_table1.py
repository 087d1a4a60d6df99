"""The speed baseline: Table 1's protocol as a competent user would script it.

scikit-learn's SVC and SciPy's L-BFGS with an analytic gradient, on precomputed
kernel matrices, one split per core. It covers the three rows whose data is public.

    python plain_table1.py [REPEATS]
"""

import sys
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from sklearn.svm import SVC

DATA = Path(__file__).resolve().parent.parent / "data"
WIDTHS = [4, 2, 1, 0.5, 0.25]  # sigma^2 over the median squared training distance
CS = [0.1, 0.5, 1, 3, 5, 10, 15, 20, 50, 100]
MS = [5, 10, 15, 20, 30, 45, 60, 80]
DRAWS = 10
WEIGHT_DECAY = 1e-4


def read(name, positive):
    rows = [line.split(",") for line in (DATA / name).read_text().split()[1:]]
    X = np.array([row[:-1] for row in rows], dtype=float)
    return X, np.array([1.0 if row[-1] == positive else -1.0 for row in rows])


def objective(w, K, y):
    out = np.tanh(K @ w[:-1] + w[-1])
    residual = out - 0.65 * y
    slope = 2 * residual * (1 - out**2) / len(y)
    value = np.mean(residual**2) + WEIGHT_DECAY * w[:-1] @ w[:-1]
    return value, np.append(K.T @ slope + 2 * WEIGHT_DECAY * w[:-1], slope.sum())


def one_split(X, y, n, standardise, noise, seed):
    """Return (valid error, test error, support vectors) for the SVM, then the NSVN."""
    rng = np.random.default_rng(seed)
    order = rng.permutation(len(y))
    X, y = X[order], y[order]
    if standardise:
        X = (X - X[:n].mean(axis=0)) / X[:n].std(axis=0)
    labels = y[:n] * np.where(rng.random(n) < noise, -1, 1)
    distances = cdist(X, X[:n], "sqeuclidean")

    def errors(scores):
        wrong = np.sign(scores) != y[n:]
        return wrong[:n].mean(), wrong[n:].mean()

    svms = []
    for width in WIDTHS:
        K = np.exp(-distances / (width * np.median(distances[:n])))
        for C in CS:
            svm = SVC(C=C, kernel="precomputed").fit(K[:n], labels)
            svms.append((*errors(svm.decision_function(K[n:])), len(svm.support_), K))
    *best_svm, K = min(svms, key=lambda run: (run[0], run[2]))

    nsvns = []
    for m in MS:
        fits = []
        for _ in range(DRAWS):
            support = rng.choice(n, m, replace=False)
            fit = minimize(objective, np.zeros(m + 1), (K[:n, support], labels), "L-BFGS-B", True)
            fits.append((fit.fun - WEIGHT_DECAY * fit.x[:-1] @ fit.x[:-1], fit.x, support))
        _, w, support = min(fits, key=lambda fit: fit[0])
        nsvns.append((*errors(K[n:, support] @ w[:-1] + w[-1]), m))
    return best_svm, min(nsvns, key=lambda run: (run[0], run[2]))


def main(repeats):
    cancer = read("breast-cancer.csv", "malignant")
    rows = {
        "Breast Cancer": (*cancer, 200, True, 0.0),
        "Noisy Breast Cancer": (*cancer, 200, True, 0.2),
        "Ionosphere": (*read("ionosphere.csv", "good"), 100, False, 0.0),
    }
    for name, row in rows.items():
        runs = np.array(Parallel(-1)(delayed(one_split)(*row, seed) for seed in range(repeats)))
        for method, (_, test, support) in zip(("SVM", "NSVN"), runs.transpose(1, 2, 0)):
            print(
                f"{name:20} {method:5} test {100 * test.mean():.2f} ± {100 * test.std(ddof=1):.2f}"
                f" %  median support vectors {np.median(support):.0f}"
            )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 30)
