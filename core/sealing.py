"""A partition as bytes that may lie on a disk: its text is encrypted, and its numbers are not."""

import hashlib
import pickle
import secrets
from typing import Any

import numpy as np

Sealed = list[bytes]


def new_key() -> bytes:
    return secrets.token_bytes(32)


def seal(part: object, key: bytes) -> Sealed:
    """A nonce, the encrypted pickle, and the memory of each NumPy array."""
    arrays: Sealed = []

    def is_text(buffer: pickle.PickleBuffer) -> bool:
        if is_array := isinstance(buffer.raw().obj, np.ndarray):
            arrays.append(buffer.raw().tobytes())
        return not is_array

    text, nonce = pickle.dumps(part, protocol=5, buffer_callback=is_text), secrets.token_bytes(16)
    return [nonce, _masked(text, key + nonce), *arrays]


def unseal(sealed: Sealed, key: bytes) -> Any:
    nonce, text, *arrays = sealed
    return pickle.loads(_masked(text, key + nonce), buffers=map(bytearray, arrays))


def _masked(text: bytes, secret: bytes) -> bytes:
    """SHAKE128 as a stream cipher, which is its own inverse."""
    stream = hashlib.shake_128(secret).digest(len(text))
    return (np.frombuffer(text, np.uint8) ^ np.frombuffer(stream, np.uint8)).tobytes()
