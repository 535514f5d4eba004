"""Cuts posts into fragments, with some words changed. The teacher's label on a few words shows which of them matter."""

import random
from collections import Counter
from collections.abc import Sequence

import torch

import vocabulary
from data import Post
from student import rich_table
from words import Case, case_of

LENGTHS = range(4, 17)
CHANGED_SHARE = 0.2
NEIGHBOURS = 12
RECASED = {Case.LOWER: str.lower, Case.CAPITALISED: str.capitalize, Case.UPPER: str.upper}


def similar_words() -> dict[str, list[str]]:
    """Opposites are among them, which suits us: the teacher labels the result anew."""
    known = {piece: i for i, piece in enumerate(vocabulary.base_pieces()) if piece.isascii() and piece.isalpha()}
    words = [word for word in known if len(word) > 3]
    table = rich_table()[[known[word] for word in words]]
    table = torch.nn.functional.normalize(table - table.mean(0))
    nearest = torch.cat([(rows @ table.T).topk(NEIGHBOURS + 1).indices[:, 1:] for rows in table.split(1000)])
    return {word: [words[i] for i in row] for word, row in zip(words, nearest.tolist(), strict=True)}


def cut(posts: Sequence[Post], count: int, rng: random.Random) -> list[Post]:
    similar = similar_words()
    uses = Counter(word.lower() for post in posts for word in post.words)
    # Whole posts teach the commonest words well enough, and names seen once are not worth learning.
    places = [(post.words, i) for post in posts for i, word in enumerate(post.words) if word.lower() in similar]
    weights = [uses[words[i].lower()] ** -0.5 for words, i in places]

    def changed(word: str) -> str:
        if word.lower() in similar and rng.random() < CHANGED_SHARE:
            return RECASED[case_of(word)](rng.choice(similar[word.lower()]))
        return word

    fragments = []
    for words, centre in rng.choices(places, weights, k=count):
        length = rng.choice(LENGTHS)
        start = max(0, min(centre - rng.randrange(length), len(words) - length))
        fragments.append(Post([changed(word) for word in words[start : start + length]]))
    return fragments
