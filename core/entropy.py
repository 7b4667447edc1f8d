"""Sources of random 64-bit words, from which all noise that protects people is made."""

import hashlib
import ssl
from collections.abc import Callable
from itertools import count

import numpy as np
from numpy.typing import NDArray

# Gives so many uniform words.
Entropy = Callable[[int], NDArray[np.uint64]]


def secure_words(size: int) -> NDArray[np.uint64]:
    return np.frombuffer(ssl.RAND_bytes(8 * size), dtype=np.uint64)


def keyed_words(key: bytes) -> Entropy:
    """SHAKE-256 in counter mode: only a holder of the key can repeat or predict it."""
    calls = count()

    def words(size: int) -> NDArray[np.uint64]:
        stream = hashlib.shake_256(key + next(calls).to_bytes(8))
        return np.frombuffer(stream.digest(8 * size), dtype=np.uint64)

    return words
