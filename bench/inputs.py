"""The benchmark's input files, made from the data folder on first use."""

import bz2
import csv
import json
import random
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any, TextIO

FIRST_DAY = datetime(2026, 9, 1, tzinfo=UTC)


@dataclass
class Inputs:
    data: Path
    work: Path

    @cached_property
    def texts(self) -> list[str]:
        """Distinct, and shuffled, so that any stretch of them is drawn evenly from all the sets."""
        files = sorted((self.data / "unlabelled").glob("*.txt"))
        distinct = sorted({line.strip() for file in files for line in file.read_text().split("\n")} - {""})
        random.Random(0).shuffle(distinct)
        return distinct

    def made(self, name: str, write: Callable[[TextIO], object]) -> Path:
        path = self.work / name
        if not path.exists():
            with path.with_suffix(".part").open("w", newline="") as file:
                write(file)
            path.with_suffix(".part").rename(path)
        return path

    def new_folder(self, name: str) -> Path:
        shutil.rmtree(self.work / name, ignore_errors=True)
        return self.work / name

    def plain(self, count: int) -> Path:
        return self.made(f"{count}.txt", lambda file: file.write("\n".join(self.texts[:count])))

    def rows(self, count: int) -> Iterator[dict[str, Any]]:
        """A month of posts with made-up authors and counts. A text comes again only long after the cache has lost it."""
        rng = random.Random(0)
        for number in range(count):
            at = FIRST_DAY + timedelta(days=30 * number / count)
            author = int(count / 3 * rng.random() ** 3)
            row = {
                "id": str((int(at.timestamp() * 1000) - 1288834974657) << 22 | number % 32),
                "created_at": f"{at:%FT%TZ}",
                "lang": "en",
            }
            row |= {"text": self.texts[number % len(self.texts)], "username": f"User_{author}"}
            reposts = int(rng.paretovariate(1.5)) - 1
            yield row | {
                "followers": author * 7919 % 50_000,
                "following": author % 900,
                "likes": 3 * reposts,
                "retweets": reposts,
            }

    def json_lines(self, count: int) -> Path:
        return self.made(
            f"{count}.jsonl", lambda file: file.writelines(json.dumps(row) + "\n" for row in self.rows(count))
        )

    def table(self, count: int) -> Path:
        def write(file: TextIO) -> None:
            writer = csv.DictWriter(file, next(self.rows(1)))
            writer.writeheader()
            writer.writerows(self.rows(count))

        return self.made(f"{count}.csv", write)

    @cached_property
    def v1_tweets(self) -> list[str]:
        lines = (
            line
            for file in sorted((self.data / "corpus").glob("*.bz2"))
            for line in bz2.decompress(file.read_bytes()).decode().split("\n")
        )
        return [line + "\n" for line in lines if line.startswith('{"created_at"')]

    def v1_lines(self, copies: int) -> Path:
        return self.made(f"v1-{copies}.json", lambda file: file.writelines(self.v1_tweets * copies))

    def v1_array(self, copies: int) -> Path:
        parts = (
            part
            for number, line in enumerate(self.v1_tweets * copies)
            for part in ("," if number else "[", line.strip())
        )
        return self.made(f"v1-array-{copies}.json", lambda file: (file.writelines(parts), file.write("]")))
