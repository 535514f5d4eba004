"""Reads the labelled and unlabelled sets into one shape."""

import html
import json
import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import regex

from words import HANDLE, Word, split

LABELS = ("negative", "neutral", "positive")
TYPES = ("person", "organization", "location")
# Tag 0 is "outside"; each type then has "begins" and "continues".
TAG_COUNT = 1 + 2 * len(TYPES)
MOST_WORDS = 64
SPACED_NEGATION = regex.compile(r"(\w) (n)('t)\b", regex.IGNORECASE)

T = TypeVar("T")


@dataclass(slots=True)
class Post:
    words: list[str]
    label: int | None = None
    tags: list[int] | None = None


def post(text: str, label: str | None = None) -> Post:
    words = [word.text for word in split(html.unescape(text))][:MOST_WORDS]
    return Post(words, None if label is None else LABELS.index(label))


def rows(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def sentiment(data: Path, name: str) -> list[Post]:
    posts = [post(row["text"], row["label"]) for row in rows(data / "sentiment" / f"{name}.jsonl")]
    return [p for p in posts if p.words]


def entities(data: Path, name: str) -> list[Post]:
    posts = []
    for row in rows(data / "entities" / f"{name}.jsonl"):
        # These files say "do n't" and "@ name". Closing the gaps this way keeps every offset.
        text = SPACED_NEGATION.sub(r"\1\2\3 ", row["text"])
        text = regex.sub(r"@ (\w+)", r"@\1 ", text) if "@ " in text and not regex.search(r"@\w", text) else text
        words = split(text)[:MOST_WORDS]
        if words:
            posts.append(Post([word.text for word in words], tags=tag(words, row["entities"])))
    return posts


def tag(words: list[Word], spans: list[dict[str, Any]]) -> list[int]:
    tags = [0] * len(words)
    for span in spans:
        inside = [i for i, word in enumerate(words) if span["start"] <= word.start < span["end"]]
        if inside and words[inside[0]].text == "#":
            inside = inside[1:]
        if inside and words[inside[0]].text not in (HANDLE, "@"):
            begins = 1 + 2 * TYPES.index(span["type"])
            for i in inside:
                tags[i] = begins if i == inside[0] else begins + 1
    return tags


def unlabelled(data: Path) -> dict[str, list[Post]]:
    found = {}
    for path in sorted((data / "unlabelled").glob("*.txt")):
        posts = (post(line) for line in path.read_text(encoding="utf-8").split("\n"))
        found[path.stem] = list({tuple(p.words): p for p in posts if p.words}.values())
    return found


def batches(items: Iterable[T], length: Callable[[T], int], tokens: int, rng: random.Random) -> list[Sequence[T]]:
    """Shuffled batches of items of nearly one length, so that little time goes on padding."""
    by_length = defaultdict(list)
    for item in items:
        by_length[length(item)].append(item)
    result: list[Sequence[T]] = []
    batch: list[T] = []
    for size in sorted(by_length):
        rng.shuffle(by_length[size])
        for item in by_length[size]:
            if batch and (len(batch) + 1) * size > tokens:
                result.append(batch)
                batch = []
            batch.append(item)
    result.append(batch)
    rng.shuffle(result)
    return result
