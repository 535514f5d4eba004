"""Runs our binaries, on made-up posts."""

import contextlib
import json
import os
import random
import re
import subprocess
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import requests

ROOT = Path(__file__).parent.parent.parent
BINARIES = Path(os.environ.get("TWEETPULSE_BINARIES", ROOT / "target" / "debug")).resolve()
KAFKA, INDEX, S3 = "127.0.0.1:9092", "http://127.0.0.1:9200", "http://127.0.0.1:8333"
S3_KEYS = {"AWS_ENDPOINT_URL": S3, "AWS_ACCESS_KEY_ID": "tweetpulse", "AWS_SECRET_ACCESS_KEY": "test-password"}
ENVIRONMENT = os.environ | S3_KEYS | {"PATH": f"{BINARIES}:{os.environ['PATH']}"}


def run(*arguments, env=None, **options):
    done = subprocess.run(
        list(map(str, arguments)), capture_output=True, text=True, env=ENVIRONMENT | (env or {}), check=False, **options
    )
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-4000:]
    return done.stdout


def wait_for(look):
    deadline = time.monotonic() + 120
    while not (found := look()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.2)
    return found


@contextlib.contextmanager
def serving(*arguments, env=None, **options):
    """Gives the address of a command that listens, once it is ready."""
    with tempfile.NamedTemporaryFile() as log:
        env = ENVIRONMENT | {"TWEETPULSE_LISTEN": "127.0.0.1:0"} | (env or {})
        process = subprocess.Popen(list(map(str, arguments)), stdout=log, stderr=log, env=env, **options)
        try:
            port = wait_for(
                lambda: (
                    process.poll() is not None
                    or re.search(r"listening on http://[\d.]+:(\d+)", Path(log.name).read_text())
                )
            )
            assert process.poll() is None, Path(log.name).read_text()
            address = f"http://127.0.0.1:{port[1]}"
            wait_for(lambda: requests.get(f"{address}/readyz").ok)
            yield address
        finally:
            process.terminate()
            process.wait(60)


def posts(count=600):
    """JSON lines from 5 March 2021, with reposts, repeats, edits, cut copies and deletions among them."""
    rng = random.Random(1)
    texts = [
        "I love the wonderful clinic in Leeds #covid",
        "Awful queue in London, I hate it #covid",
        "The train leaves at nine #rail",
    ]
    records = []
    for number in range(count):
        at = datetime(2021, 3, 5, 9, tzinfo=UTC) + timedelta(minutes=rng.randrange(720))
        author = {"handle": f"User{rng.randrange(40)}", "followers": rng.randrange(1000)}
        metrics = {"likes": rng.randrange(50), "reposts": rng.randrange(9)} if number % 7 else {}
        tweet = {
            "id": str(number),
            "created_at": at.isoformat(),
            "observed_at": at.isoformat(),
            "lang": "en",
            "author": author,
        }
        tweet |= {"text": rng.choice(texts), "metrics": metrics}
        if number % 4 == 1:
            original = 4 * rng.randrange(30)
            tweet |= {
                "kind": "repost",
                "referenced": {
                    "id": str(original),
                    "author_handle": f"Star{original % 13}",
                    "reposts": rng.randrange(900),
                },
            }
        later = {"observed_at": (at + timedelta(hours=1)).isoformat(), "metrics": {"likes": 99}}
        others = [tweet, tweet | later, tweet | later | {"truncated": True}, {"type": "delete", "id": str(number)}]
        records += [tweet, *rng.choices(others, k=number % 5 == 0)]
    rng.shuffle(records)
    return "".join(json.dumps(record) + "\n" for record in records)
