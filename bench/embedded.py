"""`tweetpulse` on one machine."""

import json
import os
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import ENVIRONMENT, ROOT, Service, fetch, run, seconds_until, service, show
from inputs import Inputs

POSTS = 100_000
FILTERS = [
    "",
    "q=love",
    "q=the",
    "q=%22new+york%22+OR+%23nyc",
    "sentiment=negative&from=2026-09-10&to=2026-09-20",
    "min_followers=40000",
]
ENDPOINTS = [
    "tweets",
    "stats/summary",
    "stats/timeline",
    *(f"stats/top/{name}" for name in "terms hashtags entities mentions langs authors".split()),
]
DASHBOARD = [
    "tweets?size=30",
    "stats/summary",
    "stats/timeline",
    "stats/top/terms?size=40",
    "stats/top/hashtags?size=8",
    "stats/top/authors?size=8",
    "status",
]


def analyze(inputs: Inputs) -> None:
    """`analyze`, beside spaCy with VADER."""
    ours = run("tweetpulse", "analyze", "--assume-lang", "en", inputs.plain(POSTS))
    show("`analyze --assume-lang en`", ours.rate(POSTS))
    show("`analyze`, detecting the language", run("tweetpulse", "analyze", inputs.plain(POSTS)).rate(POSTS))
    show(
        "`analyze` of one post",
        f"{statistics.median(run('tweetpulse', 'analyze', inputs.plain(1)).seconds for _ in range(9)):.3f} s",
    )
    peer = float(run(sys.executable, ROOT / "bench" / "peer_spacy.py", inputs.plain(20_000), keep_output=True).output)
    show("spaCy with VADER", f"{peer:,.0f} a second; we are {POSTS / ours.seconds / peer:.1f} times as fast")


def engines(inputs: Inputs) -> None:
    """Two DistilBERT models on the rust-bert engine. The build must have that feature."""
    models = [
        "--sentiment-model",
        "distilbert/distilbert-base-uncased-finetuned-sst-2-english",
        "--entity-model",
        "dslim/distilbert-NER",
    ]
    loading, all_in = (
        run("tweetpulse", "analyze", "--assume-lang", "en", "--engine", "rust-bert", *models, inputs.plain(count))
        for count in (1, 1000)
    )
    show("rust-bert with two DistilBERT models", f"{999 / (all_in.seconds - loading.seconds):,.0f} a second")


def reading(inputs: Inputs) -> None:
    """Each file format on one core, with a filter that leaves nothing to analyse."""
    per_copy, folder = len(inputs.v1_tweets), inputs.new_folder("formats")
    files = {
        "v1.1 JSON lines": (inputs.v1_lines(25), 25 * per_copy),
        "v1.1 JSON array": (inputs.v1_array(5), 5 * per_copy),
    }
    files |= {
        "CSV": (inputs.table(1_000_000), 1_000_000),
        "flat JSON lines": (inputs.json_lines(POSTS), POSTS),
        "plain text": (inputs.plain(POSTS), POSTS),
    }
    run("tweetpulse", "import", "--data-dir", folder, inputs.json_lines(POSTS))
    for extension in ("csv", "xlsx", "jsonl", "parquet"):
        path = folder / f"export.{extension}"
        show(
            f"`export` as {extension}", run("tweetpulse", "export", "--data-dir", folder, "--output", path).rate(POSTS)
        )
        files[f"our {extension} export"] = (path, POSTS)
    for packer in ("gzip", "bzip2"):
        (folder / packer).write_bytes(subprocess.check_output([packer, "-c", inputs.v1_lines(1)]))
        files[f"v1.1 in {packer}"] = (folder / packer, per_copy)
    for name, (path, count) in files.items():
        read = run("taskset", "-c", "0", "tweetpulse", "analyze", "--track", "id:0", path)
        show(f"Reading {name}, {path.stat().st_size / 1e6:,.0f} MB", read.rate(count))


def importing(inputs: Inputs) -> None:
    """File to searchable."""
    for count in (1000, POSTS, 200_000):
        show(
            f"`import` of {count:,}",
            run("tweetpulse", "import", "--data-dir", inputs.new_folder("import"), inputs.json_lines(count)).rate(
                count
            ),
        )


def two_million(inputs: Inputs) -> None:
    """Whether the rate and the memory hold as the index grows."""
    show(
        "`import` of 2,000,000",
        run("tweetpulse", "import", "--data-dir", inputs.new_folder("import"), inputs.json_lines(2_000_000)).rate(
            2_000_000
        ),
    )


def milliseconds(address: str) -> float:
    return 1000 * seconds_until(lambda: fetch(address))


def endpoints(api: str) -> None:
    for path in [*ENDPOINTS, "stats/influencers", "authors"]:
        times = sorted(milliseconds(f"{api}/api/v1/{path}?{filters}") for filters in FILTERS * 4)
        show(f"`/{path}`", f"median {statistics.median(times):.0f} ms, p95 {times[int(0.95 * len(times))]:.0f} ms")
    with ThreadPoolExecutor(6) as browser:
        show(
            "All of the dashboard's requests",
            f"{seconds_until(lambda: list(browser.map(fetch, (f'{api}/api/v1/{path}' for path in DASHBOARD)))):.2f} s",
        )


def queries(inputs: Inputs) -> None:
    """Each endpoint at a million tweets. The index is kept for the next run."""
    folder = inputs.work / "million"
    if not folder.exists():
        show(
            "`import` of 1,000,000",
            run("tweetpulse", "import", "--data-dir", folder, inputs.json_lines(1_000_000)).rate(1_000_000),
        )
    with service("tweetpulse", "run", "--data-dir", folder) as server:
        show("Start to ready, at a million", f"{server.wait_until_ready():.2f} s")
        endpoints(server.address)
    with service("tweetpulse", "run", "--data-dir", folder) as server:
        server.wait_until_ready()
        download, heaps = subprocess.Popen(["curl", "-fso", os.devnull, f"{server.address}/api/v1/export"]), []
        seconds = seconds_until(lambda: heaps.append(server.memory_mb("RssAnon")) or download.poll() is not None, 0.05)  # type: ignore[func-returns-value]
        show(
            "`/export` as CSV",
            f"{1e6 / seconds:,.0f} a second, heap {max(heaps[: len(heaps) // 4]):.0f} MB early and {max(heaps):.0f} MB at most",
        )


def load(api: str, ingest: str, inputs: Inputs, sockets: int, rate: int, seconds: int, window: int) -> list[object]:
    return [
        "tweetpulse-load",
        api,
        ingest,
        inputs.plain(POSTS),
        "--sockets",
        sockets,
        "--rate",
        rate,
        "--seconds",
        seconds,
        "--window",
        window,
    ]


def latency(api: str, ingest: str, inputs: Inputs, sockets: int, rate: int, seconds: int = 15) -> None:
    report = run(*load(api, ingest, inputs, sockets, rate, seconds, window=15), keep_output=True).output
    for found in map(json.loads, report.splitlines()):
        show(
            f"Push to {sockets:,} sockets at {rate:,} a second, from second {found['from_second']}",
            f"p50 {found['p50_ms']:.0f} ms, p99 {found['p99_ms']:.0f} ms, {found['missing']} missing",
        )


def searchable(api: str, ingest: str) -> None:
    def once(word: str) -> float:
        fetch(f"{ingest}/api/v1/ingest", json.dumps({"text": word}).encode())
        return seconds_until(lambda: json.loads(fetch(f"{api}/api/v1/tweets?q={word}"))["total"])

    show("Push to searchable, worst of 5", f"{max(once(f'needle{time.time_ns()}') for _ in range(5)):.2f} s")


def live(inputs: Inputs) -> None:
    """Idling, and the time from a push to the sockets and to search."""
    with service("tweetpulse", "run", "--data-dir", inputs.new_folder("live")) as server:
        show("Start to ready", f"{server.wait_until_ready():.2f} s")
        before = server.cpu_seconds()
        time.sleep(10)
        show("Idle", f"{server.memory_mb():.0f} MB, {10 * (server.cpu_seconds() - before):.1f}% of a core")
        searchable(server.address, server.address)
        latency(server.address, server.address, inputs, 1, 1000)
        latency(server.address, server.address, inputs, 1000, 100)


def footprint(server: Service, folder: Path) -> str:
    topics = sum(file.stat().st_size for file in folder.glob("topics.db*")) / 1e6
    handles = len(os.listdir(f"/proc/{server.process.pid}/fd"))
    return f"heap {server.memory_mb('RssAnon'):.0f} MB, resident {server.memory_mb():.0f} MB, topics {topics:.0f} MB, {handles} handles"


def soak(inputs: Inputs) -> None:
    """Thirty minutes at 2,000 a second."""
    folder = inputs.new_folder("soak")
    with service("tweetpulse", "run", "--data-dir", folder) as server:
        server.wait_until_ready()
        pushing = subprocess.Popen(
            list(map(str, load(server.address, server.address, inputs, 1, 2000, 1800, window=300))), env=ENVIRONMENT
        )
        for minute in range(5, 31, 5):
            time.sleep(300)
            show(
                f"After {minute} minutes",
                f"{server.metric('records_out_total{stage=' + chr(34) + 'tweets-collector'):,.0f} stored, {footprint(server, folder)}",
            )
        pushing.wait()
