"""A dashboard in a process of its own, for tests that look at the process or restart it."""

import os
import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path


def eventually(condition, seconds=60):
    """The condition's value, once it holds."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


class Server:
    """`setup` is code that runs in the process first. All that it prints goes to its `log`."""

    def __init__(self, folder, *arguments, setup="", **environment):
        self.temporary, self._log = folder / "temporary", folder / "server.log"
        self.temporary.mkdir()
        self.port = 0
        script = f"{setup}\nfrom veilflow.cli import main; main()"
        self._command = [sys.executable, "-u", "-c", script, "serve", "--no-browser", *arguments]
        self._environment = {**os.environ, "TMPDIR": str(self.temporary), **environment}

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def start(self):
        """On the same port as before."""
        with self._log.open("w") as log:
            command = [*self._command, "--port", str(self.port)]
            self.process = subprocess.Popen(command, stdout=log, stderr=log, env=self._environment)
        eventually(lambda: "Ctrl+C" in self.log or self.process.poll() is not None, 180)
        printed = re.search(r"http://\S+:(\d+)/(?:\?token=(\S+))?", self.log)
        assert printed, self.log
        self.port, self.token = int(printed[1]), printed[2]
        self.address = f"http://127.0.0.1:{self.port}"
        return self

    def stop(self):
        """With no chance to tidy up."""
        self.process.kill()
        self.process.wait()

    @property
    def log(self):
        return self._log.read_text()

    def files(self):
        """Its temporary files: those with a name, and those that it only holds open."""
        held = []
        for descriptor in Path(f"/proc/{self.process.pid}/fd").glob("*"):
            with suppress(OSError):
                if descriptor.readlink().is_relative_to(self.temporary):
                    held.append(descriptor)
        return [*self.temporary.iterdir(), *held]
