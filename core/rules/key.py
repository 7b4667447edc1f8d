"""Column replacement: opaque names in the release, and the real ones in a separate key.

It earns no ε. Anyone who knows roughly how common the items are can match them to the columns.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from veilflow.core.arrays import Ints
from veilflow.core.entropy import Entropy, secure_words
from veilflow.core.errors import InputError
from veilflow.core.rules.noise import secure_order
from veilflow.core.rules.release import Cells, Release


@dataclass(frozen=True)
class Key:
    """The item behind each opaque column name of the one release whose `key_id` is `id`."""

    id: str
    names: Mapping[str, str]


def replace_columns(release: Release, entropy: Entropy = secure_words) -> tuple[Release, Key]:
    """Shuffle the columns securely and name them c1, c2 and so on."""
    order = secure_order(len(release.names), entropy)
    digits = len(str(len(order)))
    names = {f"c{place:0{digits}}": release.names[item] for place, item in enumerate(order, 1)}
    key = Key(entropy(1).tobytes().hex(), names)
    return replace(
        release, names=tuple(names), cells=_reordered(release, order), key_id=key.id
    ), key


def restore_names(release: Release, key: Key) -> Release:
    """Undo `replace_columns`."""
    if release.key_id is None:
        raise InputError("This data has its real item names, so it takes no key.")
    if release.key_id != key.id:
        raise InputError(
            f"The key belongs to another release: it is key {key.id}, "
            f"and this release needs key {release.key_id}."
        )
    if set(key.names) != set(release.names):
        raise InputError("The key does not list this release's columns: one of them was edited.")
    names = [key.names[name] for name in release.names]
    order = np.array(sorted(range(len(names)), key=names.__getitem__))
    cells = _reordered(release, order)
    return replace(release, names=tuple(sorted(names)), cells=cells, key_id=None)


def _reordered(release: Release, order: Ints) -> Cells:
    if not isinstance(release.cells, Cells):
        raise InputError("Only randomised data can have its columns replaced.")
    return Cells(release.cells.ones[order], release.cells.nulls[order])
