"""The choice of SMAAT's layer."""

from collections.abc import Sequence

import numpy as np

from layerwise.errors import UserError


def choose_layer(normalised_ids: Sequence[float]) -> int:
    """Eq. 7: the last layer whose ID no earlier layer undercuts. NaN is passed over."""
    ids = np.array(normalised_ids)
    if np.isnan(ids).all():
        raise UserError("No layer has an intrinsic dimension: the examples all look the same.")
    return int(np.flatnonzero(ids == np.nanmin(ids))[-1])
