"""Read files that ask for too much, under caps: `PYTHONPATH=tests python -m reliability.limits`."""

import os
import re
import sys
import tempfile
import time
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import veilflow
from veilflow.core.formats.sources import Source

from reliability.caps import OutOfTime, cap_memory, cpu_seconds
from reliability.huge_files import huge_files

CPU_SECONDS, MEMORY_BYTES = 10, 1500 * 10**6
PRIVATE = "the text of a private file"


def refusal(content):
    try:
        with cpu_seconds(CPU_SECONDS):
            veilflow.read(Source.from_bytes("file", content))
    except veilflow.VeilflowError as error:
        return str(error)
    except (OutOfTime, MemoryError) as fault:
        return type(fault).__name__
    return "It was read."


def main():
    cap_memory(MEMORY_BYTES)
    faults, slowest = 0, 0
    with tempfile.TemporaryDirectory() as folder:
        private = Path(folder, "private.txt")
        private.write_text(PRIVATE)
        files = huge_files(private)
        for name, (make, words) in files.items():
            content, start = make(), time.process_time()
            said = refusal(content)
            slowest = max(slowest, seconds := time.process_time() - start)
            is_right = re.search(words, said) and PRIVATE not in said
            faults += not is_right
            print(
                f"{'' if is_right else 'FAULT '}{name}, {seconds:.1f} s: {said[:130]}", flush=True
            )
    print(f"{len(files) - faults} of {len(files)} refused with the cause, within {slowest:.1f} s")
    return faults


if __name__ == "__main__":
    sys.exit(main() > 0)
