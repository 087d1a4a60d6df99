"""The scikit-learn estimators, and their parameters."""

from typing import Any

from sklearn.base import ClassifierMixin, RegressorMixin

from nsvn_cli.arrays import Array
from nsvn_cli.estimators.base import BaseNSVN
from nsvn_cli.targets import Task


class NSVNClassifier(ClassifierMixin, BaseNSVN):
    """A Neural Support Vector Network: f(x) = Σⱼ αⱼ K(x, sⱼ) + b with few supports.

    Parameters
    ----------
    m : "auto" or int
        The most support vectors to use. "auto" chooses by the loss on held-out rows.
    kernel : str, dict, Kernel or function
        "metric", "rbf", "histogram", "linear", "polynomial", "perceptron" or "mlp", or a dict such
        as {"name": "rbf", "width": 2}. Only "metric" scales its inputs. With "precomputed", X is
        a matrix of similarities to the training rows. With a function, X may be any objects.
    loss : str, dict or MarginLoss
        "logistic", "tanh-squared", "squared", "exponential", "logitboost", "doom2", "hinge" or
        "squared-hinge".
    supports : "greedy", "random", "l1", "svm" or "boundary"
        How the supports are chosen among the training rows.
    draws : int
        How many choices of supports are tried. The one with the lowest training loss is kept.
    learn : "weights", "kernel" or "all"
        α and b alone; the kernel's parameters too; or all that has a gradient, supports included.
    weight_decay : "auto" or float
        The factor of ‖α‖², which is added to the mean loss.
    l1 : None or float
        With supports="l1", the factor λ of Σ|α|. It takes the place of m.
    class_weight : None, "balanced" or dict
    max_bytes : None or int
        A hard limit on the size: the bytes of constant data that a prediction needs.
    threshold : None, float or dict
        For two classes, the probability above which `pos_label` is predicted. A goal chooses it on
        held-out rows: {"recall": 0.8}, {"precision": 0.9}, or the costs
        {"false_positive": 1, "false_negative": 5}.
    pos_label : None or a label
        By default "yes", True or 1; else the first class if it is rare, and the second if not.
    random_state : None, int or RandomState

    Attributes
    ----------
    support_vectors_ : (m, n_features), shared by all classes
    support_ : their row numbers in X, or None if they have moved off the rows
    dual_coef_, intercept_ : α as (outputs, m), and b
    n_bytes_ : the size
    threshold_ : the threshold in use, or None with more than two classes
    curve_ : dict of arrays: each "m" tried, with its "bytes" and its held-out "loss" and "error"
    predictor_ : what `save_model` stores and `load_model` returns
    network_ : its `Network`, which takes the encoded matrix with no checks
    """

    _task: Task = "classification"

    def __init__(
        self,
        m: int | str = "auto",
        *,
        kernel: Any = "metric",
        loss: Any = "logistic",
        supports: str = "greedy",
        draws: int = 1,
        learn: str = "all",
        weight_decay: float | str = "auto",
        l1: float | None = None,
        class_weight: Any = None,
        max_bytes: int | None = None,
        threshold: Any = None,
        pos_label: Any = None,
        random_state: Any = None,
    ) -> None:
        self.m = m
        self.kernel = kernel
        self.loss = loss
        self.supports = supports
        self.draws = draws
        self.learn = learn
        self.weight_decay = weight_decay
        self.l1 = l1
        self.class_weight = class_weight
        self.threshold = threshold
        self.pos_label = pos_label
        self.max_bytes = max_bytes
        self.random_state = random_state

    def decision_function(self, X: Any) -> Array:
        """f(x): one value a row for two classes, else one for each class."""
        return self._fitted().decision_function(self._checked(X))

    def predict_proba(self, X: Any) -> Array:
        return self._fitted().predict_proba(self._checked(X))


class NSVNRegressor(RegressorMixin, BaseNSVN):
    """An NSVN under the squared loss. Parameters and attributes are those of `NSVNClassifier`."""

    _task: Task = "regression"

    def __init__(
        self,
        m: int | str = "auto",
        *,
        kernel: Any = "metric",
        supports: str = "greedy",
        draws: int = 1,
        learn: str = "all",
        weight_decay: float | str = "auto",
        l1: float | None = None,
        max_bytes: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.m = m
        self.kernel = kernel
        self.supports = supports
        self.draws = draws
        self.learn = learn
        self.weight_decay = weight_decay
        self.l1 = l1
        self.max_bytes = max_bytes
        self.random_state = random_state
