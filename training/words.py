"""Cuts a post into the model's words. `crates/nlp/src/builtin/pieces.rs` does the same for serving."""

import unicodedata
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from itertools import pairwise
from pathlib import Path

import regex

MODEL_FOLDER = Path(__file__).parent.parent / "crates" / "nlp" / "model"
WORD = regex.compile((MODEL_FOLDER / "words.regex").read_text(encoding="utf-8"))
LONG_RUN = regex.compile(r"(.)\1{3,}")
LINK_STARTS = ("http://", "https://", "www.", "pic.twitter.com/")
HANDLE = "@user"


class Case(IntEnum):
    LOWER = 0
    CAPITALISED = 1
    UPPER = 2


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    start: int
    end: int


def split(text: str) -> list[Word]:
    words = []
    for match in WORD.finditer(text):
        found = match.group()
        if len(found) > 1 and found[0] == "@":
            found = HANDLE
        if not found.lower().startswith(LINK_STARTS):
            words.append(Word(found, *match.span()))
    return words


@cache
def parts(word: str) -> list[str]:
    """`NewYorkCity` has three parts, so that a hashtag reads like the words in it."""
    cuts = [i for i in range(3, len(word)) if word[i].isupper() and word[i - 1].islower() and not word[i - 2].isupper()]
    return [word[start:end] for start, end in pairwise([0, *cuts, len(word)])]


def fold(part: str) -> str:
    """Lower case, no accents, and no letter more than three times in a row."""
    plain = "".join(c.lower() for c in unicodedata.normalize("NFKD", part) if unicodedata.category(c)[0] != "M")
    return str(LONG_RUN.sub(r"\1\1\1", plain.replace("’", "'")))


def case_of(part: str) -> Case:
    if not part[0].isupper():
        return Case.LOWER
    return Case.UPPER if len(part) > 1 and not any(c.islower() for c in part) else Case.CAPITALISED
