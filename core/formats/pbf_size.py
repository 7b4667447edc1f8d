"""The unpacked size of an OpenStreetMap PBF file, from what its blocks declare."""

from collections.abc import Iterator

_BLOB_BYTES, _RAW_SIZE = 3, 2


def unpacked_size(content: bytes) -> int:
    """Osmium refuses a block that unpacks to any other size than it declares."""
    view, size = memoryview(content), 0
    while len(view) > 4:
        start = 4 + int.from_bytes(view[:4])
        end = start + dict(_numbers(view[4:start])).get(_BLOB_BYTES, len(view))
        size += dict(_numbers(view[start:end])).get(_RAW_SIZE, 0)
        view = view[end:]
    return size


def _numbers(message: memoryview) -> Iterator[tuple[int, int]]:
    """The fields of a protocol buffer that hold numbers. The others here hold bytes."""
    while len(message):
        key, message = _varint(message)
        value, message = _varint(message)
        if key & 7:
            message = message[value:]
        else:
            yield key >> 3, value


def _varint(data: memoryview) -> tuple[int, memoryview]:
    length = next((at + 1 for at, byte in enumerate(data[:10]) if byte < 128), 10)
    return sum((byte & 127) << 7 * at for at, byte in enumerate(data[:length])), data[length:]
