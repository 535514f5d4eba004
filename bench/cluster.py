"""The four services, with Kafka and OpenSearch on the same cores. These empty the servers of `tests/cluster start`."""

import contextlib
import json
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import embedded
from harness import ENVIRONMENT, ROOT, Service, fetch, run, seconds_until, service, show
from inputs import Inputs

POSTS = 200_000
INDEX = "http://127.0.0.1:9200"
KAFKA = ["--kafka", "127.0.0.1:9092"]
BOTH = [*KAFKA, "--elasticsearch", INDEX]
PROCESSOR = ["tweets-processor", *KAFKA]
COLLECTOR = ["tweets-collector", *BOTH]


def servers(*arguments: str) -> None:
    subprocess.run([ROOT / "tests" / "cluster", *arguments], check=True, stdout=subprocess.DEVNULL)


def empty() -> None:
    servers("start", "kafka")
    fetch(f"{INDEX}/tweets_processed_v1?ignore_unavailable=true", method="DELETE")


def started(stack: contextlib.ExitStack, *commands: list[str]) -> list[Service]:
    services = [stack.enter_context(service(*command)) for command in commands]
    for each in services:
        each.wait_until_ready()
    return services


def draining_rate(services: list[Service], count: int) -> float:
    """From the first batch that is done, so that joining the group is left out."""

    def done() -> float:
        return sum(each.metric("records_in_total") for each in services)

    seconds_until(lambda: all(each.metric("records_in_total") for each in services))
    return (count - done()) / seconds_until(lambda: done() >= count, 0.1)


def pipeline(inputs: Inputs) -> None:
    """File to searchable, each endpoint, and the time from a push to the socket."""
    empty()
    with contextlib.ExitStack() as stack:
        api, ingest, _, _ = started(stack, ["tweets-api", *BOTH], ["tweets-ingest", *KAFKA], PROCESSOR, COLLECTOR)
        sending = run("tweets-ingest", *KAFKA, inputs.json_lines(POSTS))
        waiting = seconds_until(lambda: json.loads(fetch(f"{api.address}/api/v1/tweets?size=1"))["total"] == POSTS, 0.5)
        show("`tweets-ingest` of a file", sending.rate(POSTS))
        show("File to searchable on the cluster", f"{POSTS / (sending.seconds + waiting):,.0f} a second")
        embedded.endpoints(api.address)
        embedded.searchable(api.address, ingest.address)
        # Long enough to show both the servers' compiling of these paths, and what follows it.
        embedded.latency(api.address, ingest.address, inputs, 1, 1000, seconds=90)


def bulk_bodies() -> list[bytes]:
    """The index's own documents, ready to be sent again in requests of 2,000."""
    fetch(f"{INDEX}/_refresh", method="POST")
    bodies: list[bytes] = []
    search: dict[str, object] = {"size": 2000, "sort": "id"}
    while hits := json.loads(fetch(f"{INDEX}/tweets_processed/_search", json.dumps(search).encode()))["hits"]["hits"]:
        bodies.append(
            "".join(
                f"{json.dumps({'index': {'_id': hit['_id']}})}\n{json.dumps(hit['_source'])}\n" for hit in hits
            ).encode()
        )
        search["search_after"] = hits[-1]["sort"]
    return bodies


def collector_beside_bulk_load() -> str:
    with contextlib.ExitStack() as stack:
        ours = draining_rate(started(stack, COLLECTOR), POSTS)
    bodies = bulk_bodies()
    fetch(f"{INDEX}/tweets_processed_v1", method="DELETE")
    # Any command that opens the index creates it again, with our mappings.
    run("tweetpulse", "export", "--elasticsearch", INDEX)
    address = f"{INDEX}/tweets_processed/_bulk?filter_path=errors"
    with ThreadPoolExecutor(2) as clients:
        direct = POSTS / seconds_until(lambda: list(clients.map(lambda body: fetch(address, body), bodies)))
    return f"{ours:,.0f} and {direct:,.0f} a second, {100 * ours / direct:.0f}%"


def stages(inputs: Inputs) -> None:
    """Each consumer alone on a backlog: processors, the collector beside a direct bulk load, and the lake."""
    # Java compiles as it runs, so on a server that has just started, the first round mostly measures that.
    for count in (1, 2, 1, 2):
        empty()
        run("tweets-ingest", *KAFKA, inputs.json_lines(POSTS))
        with contextlib.ExitStack() as stack:
            rate = draining_rate(started(stack, *[[*PROCESSOR, "--threads", "1"]] * count), POSTS)
        show(f"Processors of one thread: {count}", f"{rate:,.0f} a second")
        show("Collector, and a direct bulk load", collector_beside_bulk_load())

    lake = inputs.new_folder("lake")
    with contextlib.ExitStack() as stack:
        [sink] = started(
            stack,
            [
                "taskset",
                "-c",
                "0",
                "tweets-collector",
                *KAFKA,
                "--sink",
                "lake",
                "--lake",
                str(lake),
                "--lake-roll",
                "1s",
            ],
        )
        show("Lake sink on one core", f"{draining_rate([sink], POSTS):,.0f} a second, {sink.memory_mb('VmHWM'):.0f} MB")


def lake(inputs: Inputs) -> None:
    """The size of a million tweets in the lake, and compacting them. It takes the index of `queries`."""
    folder, data = inputs.new_folder("lake"), ["--data-dir", inputs.work / "million"]
    run("tweetpulse", "import", *data, "--lake", folder, "/dev/null")
    run("tweetpulse", "import", *data, "--lake", "none", "/dev/null")
    run("tweetpulse", "export", *data, "--output", folder / "all.jsonl")
    show("`lake compact`", run("tweetpulse", "lake", "compact", "--lake", folder).rate(1_000_000))
    parquet, lines = (
        sum(file.stat().st_size for file in folder.rglob("*.parquet")),
        (folder / "all.jsonl").stat().st_size,
    )
    show(
        "A million tweets as Parquet, and as JSON lines",
        f"{parquet / 1e6:.0f} MB and {lines / 1e6:.0f} MB, {100 * parquet / lines:.1f}%",
    )


def outage(inputs: Inputs) -> None:
    """Memory while the index is down for five minutes under load, and how soon a killed processor's partitions move."""
    empty()
    with contextlib.ExitStack() as stack:
        services = started(stack, ["tweets-api", *BOTH], ["tweets-ingest", *KAFKA], COLLECTOR, PROCESSOR, PROCESSOR)
        api, ingest, collector, survivor, victim = services
        pushing = subprocess.Popen(
            list(map(str, embedded.load(api.address, ingest.address, inputs, 0, 1000, 330, window=330))),
            env=ENVIRONMENT,
            stdout=subprocess.DEVNULL,
        )
        time.sleep(15)
        assignments = survivor.log.read_text().count("assigned")
        victim.process.kill()
        show(
            "SIGKILL to its partitions' new owner",
            f"{seconds_until(lambda: survivor.log.read_text().count('assigned') > assignments):.1f} s",
        )
        servers("stop", "opensearch")
        for minute in range(1, 6):
            time.sleep(60)
            show(
                f"Index down for {minute} min: api, ingest, collector, processor",
                ", ".join(f"{each.memory_mb():.0f} MB" for each in services[:4]),
            )
        pushing.wait()
        servers("resume", "opensearch")
        show(
            "Catching up afterwards",
            f"{seconds_until(lambda: collector.metric('records_out_total') >= 330_000, 0.5):.0f} s",
        )
