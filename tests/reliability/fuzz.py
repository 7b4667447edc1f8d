"""Damage each sample at random, read it and mine it: `PYTHONPATH=tests python -m reliability.fuzz`.

It takes the number of cases and the first one's seed. A case may give a result or a VeilflowError.
Anything else is a fault: another exception, a warning, or passing the caps on time and memory.
"""

import io
import os
import random
import re
import sys
import traceback
import warnings
import zipfile
from collections import Counter
from functools import cache

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import veilflow
from veilflow.core.formats.export import export_bytes

from reliability.caps import cap_memory, cpu_seconds
from reliability.rewrites import REWRITES, zipped
from reliability.samples import SAMPLES, opened, pbf

CPU_SECONDS, MEMORY_BYTES = 10, 4 * 10**9
RESULT, UNMINED, REFUSED = "read and mined", "read, and mining refused", "refused"

_BYTES = [bytes([byte]) for byte in b"\0\t\n\r \"#%&',-./019:;<=>[\\]{|}~\x1f\xc3\xff"] + [b""]
_VALUES = [
    *(b"", b"0", b"-1", b"-0", b"0.5", b"1e-320", b"1e-12", b"1e19", b"1e308", b"1e999", b"nan"),
    *(b"inf", b"2147483648", b"9223372036854775808", b"9" * 400, b"9" * 5000, b"1,234", b"1_0"),
    *(b"null", b"true", b"[]", b"{}", b'""', b"[[[]]]", b"\\ud800", b"&#0;", b"%00", b"%FF"),
    *(b"Total", b"24:00", b"99:99:99", b"0000-00-00", b"9999-12-31", b"31/02/2024", b"a" * 70_000),
    *(text.encode() for text in ("²", "٣", "İ", "ß", "\u2028", "\x85", "\u202e", "😀")),
]
_TOKEN = re.compile(rb"[\w.\x80-\xff]+")
_OPTIONS = {
    "decimal": ["point", "comma"],
    "date_order": ["dmy", "mdy", "ymd"],
    "first_row": ["header", "data"],
    "separator": ["comma", "arrow", "space"],
    "item_column": ["1", "2", "none"],
    "count_column": ["1", "3"],
}


def mutated(content, draw):
    for _ in range(draw.choice([1, 1, 1, 2, 2, 3, 6])):
        at, kind = draw.randrange(len(content) + 1), draw.random()
        tokens, lines = list(_TOKEN.finditer(content[:20_000])), content.splitlines(keepends=True)
        if kind < 0.55 and tokens:
            numbers = [token for token in tokens if token[0][:1].isdigit()]
            token = draw.choice(numbers if numbers and kind < 0.3 else tokens)
            value = draw.choice(_VALUES) if draw.random() < 0.7 else draw.choice(tokens)[0]
            if draw.random() < 0.15 and len(value) < 1000:
                content = content.replace(token[0], value, 50)
            else:
                content = content[: token.start()] + value + content[token.end() :]
        elif kind < 0.8 or not lines:
            piece = draw.choice(_BYTES) * draw.choice([1] * 9 + [20_000])
            content = content[:at] + piece + content[at + draw.choice([0, 1, 1, 9]) :]
        elif kind < 0.97:
            line = lines.pop(draw.randrange(len(lines)))
            lines.insert(draw.randrange(len(lines) + 1), line * draw.choice([0, 0, 1, 2, 30]))
            content = b"".join(lines)
        else:
            content = content[:at]
    return content


def case(seed):
    """A sample's name, damaged bytes for its file, and options."""
    draw = random.Random(seed)
    name = list(SAMPLES)[seed % len(SAMPLES)]
    content = SAMPLES[name].text.encode()
    if name == "osm" and draw.random() < 0.3:
        content = pbf()
    elif draw.random() < 0.3:
        content = (
            _rewritten(name, draw.choice([*REWRITES, *["workbook", "Parquet"] * 8])) or content
        )
    if content.startswith(b"PK") and draw.random() < 0.8:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            files = {member: archive.read(member) for member in archive.namelist()}
        member = draw.choice([m for m in files if re.search("sheet1|shared", m)] or list(files))
        content = zipped(files | {member: mutated(files[member], draw)})
    else:
        content = mutated(content, draw)
    options = {key: draw.choice(values) for key, values in _OPTIONS.items() if draw.random() < 0.03}
    if name != "item list" and draw.random() < 0.2:
        options["format"] = _format(name)
    return name, content, options


def outcome(name, content, options):
    try:
        data = opened(name, content, **options)
    except veilflow.VeilflowError as error:
        str(error).encode()
        return REFUSED
    try:
        _mine(data)
    except veilflow.VeilflowError:
        return UNMINED
    return RESULT


def _mine(data):
    if isinstance(data, tuple):
        veilflow.randomize(veilflow.read([data[:9]]), epsilon=1, items=data[:9])
        return
    "".join(data.notices).encode()
    if data.release or (data.sequences and not data.network):
        export_bytes(veilflow.mine_rules(data, support=0.3, max_length=3), "json")
    if not data.release:
        export_bytes(veilflow.mine_routes(data, support=0.3, max_length=4), "json")


@cache
def _rewritten(name, change):
    return REWRITES[change](SAMPLES[name])


@cache
def _format(name):
    return opened(name).formats[0]


def main(cases=20_000, first=0):
    cap_memory(MEMORY_BYTES)
    warnings.simplefilter("error")
    warnings.simplefilter("ignore", ImportWarning)
    tally, faults = Counter({RESULT: 0, UNMINED: 0, REFUSED: 0, "faults": 0}), set()
    for seed in range(first, first + cases):
        name, content, options = case(seed)
        try:
            with cpu_seconds(CPU_SECONDS):
                tally[outcome(name, content, options)] += 1
        except KeyboardInterrupt:
            raise
        except BaseException as fault:
            tally["faults"] += 1
            frames = traceback.extract_tb(fault.__traceback__)
            ours = [
                frame
                for frame in frames
                if f"{os.sep}core{os.sep}" in frame.filename
                and "site-packages" not in frame.filename
            ]
            place = (ours or frames)[-1]
            if (key := (place.filename, place.lineno, type(fault))) not in faults:
                faults.add(key)
                print(
                    f"seed {seed} ({name}): {place.filename}:{place.lineno} {fault!r:.150}",
                    flush=True,
                )
    print(f"{cases:,} damaged files from {len(SAMPLES)} samples")
    for kind, count in tally.items():
        print(f"{count:7,} {kind}")
    return tally["faults"]


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])) > 0)
