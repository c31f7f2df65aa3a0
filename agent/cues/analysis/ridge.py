"""Ridge regression of many series on the same columns."""

import numpy as np

from drivers.arrays import Reals


class Ridge:
    """Each column is scaled so that its effect is about 1, and each row has this much noise."""

    def __init__(self, columns: Reals, noise: float) -> None:
        self._columns = columns
        self._inverse = np.linalg.inv(columns.T @ columns + noise**2 * np.eye(columns.shape[1]))

    def effects(self, series: Reals) -> Reals:
        return np.asarray(self._inverse @ (self._columns.T @ series))

    def rest(self, series: Reals) -> Reals:
        """What no column can mimic."""
        return np.asarray(series - self._columns @ self.effects(series))
