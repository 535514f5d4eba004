"""The built-in model's scores, through `tweetpulse analyze`."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from harness import run, show
from inputs import Inputs

Row = dict[str, Any]
BINS = 10


def rows(lines: str) -> list[Row]:
    return [json.loads(line) for line in lines.split("\n") if line]


def analysed(*arguments: object) -> list[Row]:
    return rows(run("tweetpulse", "analyze", *arguments, keep_output=True).output)


def beside_gold(path: Path) -> list[tuple[Row, Row]]:
    return list(zip(rows(path.read_text()), analysed("--assume-lang", "en", path), strict=True))


def names(row: Row) -> set[tuple[int, int, str]]:
    """Without handles, which a rule finds, and without a hashtag's sign."""
    found = set()
    for entity in row.get("entities", []):
        name, before = row["text"][entity["start"] : entity["end"]], row["text"][: entity["start"]]
        if not name.startswith("@") and not before.endswith(("@", "@ ")):
            found.add((entity["end"] - len(name.lstrip("# ")), entity["end"], entity["type"]))
    return found


def entity_f1(pairs: list[tuple[Row, Row]]) -> float:
    spans = [(names(gold), names(found)) for gold, found in pairs]
    return 200 * sum(len(a & b) for a, b in spans) / sum(len(a) + len(b) for a, b in spans)


def macro_recall(gold: list[Row], found: list[str]) -> float:
    pairs = [(row["label"], label) for row, label in zip(gold, found, strict=True)]
    wanted = Counter(label for label, _ in pairs)
    return 100 * sum(pairs.count((label, label)) / count for label, count in wanted.items()) / len(wanted)


def calibration_error(pairs: list[tuple[Row, Row]]) -> float:
    surplus = [0.0] * BINS
    for gold, ours in pairs:
        sure, is_right = ours["sentiment"]["confidence"], ours["sentiment"]["label"] == gold["label"]
        surplus[min(int(sure * BINS), BINS - 1)] += sure - is_right
    return sum(map(abs, surplus)) / len(pairs)


def accuracy(inputs: Inputs) -> None:
    """Sentiment, calibration, entities and language detection."""
    for name in ("tweeteval-test", "tweeteval-val", "goemotions-val", "dynasent-r1-val", "dynasent-r2-val"):
        pairs = beside_gold(inputs.data / "sentiment" / f"{name}.jsonl")
        recall = macro_recall([gold for gold, _ in pairs], [ours["sentiment"]["label"] for _, ours in pairs])
        show(name, f"macro recall {recall:.1f}, calibration error {calibration_error(pairs):.3f}")
    for name in ("btc-test", "btc-dev", "wnut17-dev"):
        show(name, f"entity F1 {entity_f1(beside_gold(inputs.data / 'entities' / f'{name}.jsonl')):.1f}")

    declared = [
        (json.loads(line)["lang"], ours["text"])
        for line, ours in zip(inputs.v1_tweets, analysed(inputs.v1_lines(1)), strict=True)
    ]
    declared = [(lang, text) for lang, text in declared if lang != "und"]
    bare = inputs.made(
        "bare.jsonl", lambda file: file.writelines(json.dumps({"text": text}) + "\n" for _, text in declared)
    )
    agreeing = sum(
        (lang == "en") == (ours.get("lang") == "en") for (lang, _), ours in zip(declared, analysed(bare), strict=True)
    )
    show("English or not, against the declared language", f"{100 * agreeing / len(declared):.1f}% agree")
