"""Adam (Kingma & Ba, 2015) on declared parameters, at a rate that falls linearly to zero."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from nsvn_cli.arrays import Array
from nsvn_cli.models import tuning
from nsvn_cli.models.parameters import Parameter

_BETA1, _BETA2 = 0.9, 0.99


class Adam:
    """`values` are updated in place. As views of one vector, they take few NumPy calls."""

    def __init__(
        self, parameters: Mapping[Any, Parameter], steps: int, dtype: np.dtype, warm_up: int = 1
    ) -> None:
        self.steps, self.warm_up, self.taken = steps, warm_up, 0
        # The positive parameters come first, so that they are one slice.
        keys = sorted(parameters, key=lambda key: not parameters[key].positive)
        declared = [parameters[key] for key in keys]
        self._logged = slice(sum(np.size(p.value) for p in declared if p.positive))

        def flat(parts: list[Any]) -> Array:
            spread = [np.full(np.shape(p.value), part, dtype) for p, part in zip(declared, parts)]
            return np.concatenate(spread, axis=None)

        def views(vector: Array) -> dict[Hashable, Array]:
            pieces = np.split(vector, np.cumsum([np.size(p.value) for p in declared]))
            return {k: v.reshape(np.shape(p.value)) for k, p, v in zip(keys, declared, pieces)}

        self._values = flat([p.value for p in declared])
        self._rate = flat([p.learning_rate for p in declared])
        self._strength = flat([p.prior_strength for p in declared])
        self._mean = flat([p.value if p.prior_mean is None else p.prior_mean for p in declared])
        self._point = self._values.copy()  # with the logarithms of the positive parameters
        for vector in (self._point, self._mean):
            vector[self._logged] = np.log(vector[self._logged])
        self._gradient, self._first, self._second = np.zeros((3, len(self._point)), dtype)
        self.values, self._gradients = views(self._values), views(self._gradient)

    @property
    def penalty(self) -> float:
        """What the priors add to the loss at `values`."""
        return float(self._strength @ (self._point - self._mean) ** 2) / 2

    def step(self, gradient: Mapping[Any, Any]) -> None:
        """Take the loss's gradient at `values`. Entries that were not declared are passed over."""
        for key, view in self._gradients.items():
            view[...] = gradient[key]
        logged, done = self._logged, self.taken / self.steps
        self._gradient[logged] *= self._values[logged]
        total = self._gradient + self._strength * (self._point - self._mean)
        self._first *= _BETA1
        self._first += total
        self._second *= _BETA2
        self._second += total * total
        self.taken += 1
        correction = ((1 - _BETA2**self.taken) / (1 - _BETA2)) ** 0.5
        correction *= (1 - _BETA1) / (1 - _BETA1**self.taken)

        change = self._rate * self._first
        change /= np.sqrt(self._second) + 1e-8
        change *= correction * (1 - done) * min(self.taken / self.warm_up, 1)
        # Positive parameters are scales, and are frozen at first. An input that matters only
        # through a curve or an interaction looks useless early on, and its scale would collapse.
        if done < tuning.FROZEN_SHARE:
            change[logged] = 0
        self._point -= change
        self._values[:] = self._point
        np.exp(self._point[logged], out=self._values[logged])
