"""The two curves that this lesson's explorers and checks draw."""

import numpy as np

Value = float | np.ndarray


def michaelis_menten(x: np.ndarray, vmax: Value, km: Value) -> np.ndarray:
    return vmax * x / (km + x)


def dose_response(x: np.ndarray, bottom: float, top: float, ec50: float, hill: float) -> np.ndarray:
    return bottom + (top - bottom) / (1 + (ec50 / x) ** hill)
