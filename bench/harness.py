"""Runs and measures our binaries."""

import contextlib
import os
import re
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parent.parent
BINARIES = Path(os.environ.get("TWEETPULSE_BINARIES", ROOT / "target" / "release"))
ENVIRONMENT = os.environ | {"PATH": f"{BINARIES}:{os.environ['PATH']}", "TWEETPULSE_LISTEN": "127.0.0.1:0"}


def show(what: str, figure: str) -> None:
    print(f"| {what} | {figure} |", flush=True)


@dataclass
class Run:
    seconds: float
    peak_mb: float
    output: str

    def rate(self, count: int) -> str:
        return f"{count / self.seconds:,.0f} a second, {self.peak_mb:.0f} MB"


def run(*arguments: object, keep_output: bool = False) -> Run:
    """The time is that of the whole command, start-up included."""
    with tempfile.NamedTemporaryFile("r") as peak:
        command = ["/usr/bin/time", "-f", "%M", "-o", peak.name, *map(str, arguments)]
        started = time.perf_counter()
        done = subprocess.run(
            command,
            env=ENVIRONMENT,
            stdout=subprocess.PIPE if keep_output else subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            check=False,
        )
        seconds = time.perf_counter() - started
        if done.returncode:
            raise SystemExit(f"{arguments} failed: {done.stderr[-2000:]}")
        return Run(seconds, int(peak.read()) / 1024, done.stdout)


def fetch(address: str, body: bytes | None = None, method: str | None = None) -> bytes:
    request = urllib.request.Request(address, body, {"content-type": "application/json"}, method=method)
    with urllib.request.urlopen(request) as reply:
        return bytes(reply.read())


def seconds_until(is_done: Callable[[], object], pause: float = 0.01) -> float:
    started = time.perf_counter()
    while time.perf_counter() - started < 900:
        with contextlib.suppress(OSError):
            if is_done():
                return time.perf_counter() - started
        time.sleep(pause)
    raise TimeoutError


@dataclass
class Service:
    process: subprocess.Popen[bytes]
    log: Path

    @property
    def address(self) -> str:
        found = re.search(r"listening on (\S+)\n", self.log.read_text())
        if not found:
            raise ConnectionError
        return found[1]

    def wait_until_ready(self) -> float:
        return seconds_until(lambda: fetch(f"{self.address}/readyz"), 0.002)

    def metric(self, name: str) -> float:
        lines = fetch(f"{self.address}/metrics").decode().splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(f"tweetpulse_{name}"))

    def memory_mb(self, kind: str = "VmRSS") -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split(f"{kind}:")[1].split()[0]) / 1024

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rsplit(")")[-1].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


@contextlib.contextmanager
def service(*arguments: object) -> Iterator[Service]:
    with tempfile.NamedTemporaryFile() as log:
        process = subprocess.Popen(list(map(str, arguments)), env=ENVIRONMENT, stdout=log, stderr=log)
        try:
            yield Service(process, Path(log.name))
        finally:
            process.terminate()
            process.wait()
