"""BERT's word pieces, less those that English posts never use, plus the words and emoji that they do use."""

from collections import Counter
from collections.abc import Iterable
from functools import cache

from huggingface_hub import hf_hub_download
from tokenizers.models import WordPiece

from data import Post
from words import Case, case_of, fold, parts

BASE = "google/bert_uncased_L-2_H-128_A-2"
SIZE = 52_000
SPECIAL = ["[UNK]", "[CLS]", "[SEP]"]
UNKNOWN, START, END = range(3)
MOST_PART_CHARS = 40
MOST_WORD_PIECES = 8
# A piece's shape is its letter case, and whether it continues a word.
SHAPES = 2 * len(Case)


@cache
def base_pieces() -> list[str]:
    with open(hf_hub_download(BASE, "vocab.txt"), encoding="utf-8") as file:
        return file.read().split("\n")[:-1]


def build(posts: Iterable[Post]) -> list[str]:
    """Commonest first: language detection reads a word's place in this list as its frequency in English."""
    counts: Counter[str] = Counter()
    for post in posts:
        counts.update({fold(part) for word in post.words for part in parts(word)})
    kept = {piece for piece in base_pieces() if piece.isascii() and (len(piece) == 1 or piece[0] != "[")}
    for word, _ in counts.most_common():
        is_rare_number = counts[word] < 20 and any(c.isdigit() for c in word)
        if (
            len(kept) < SIZE - len(SPECIAL)
            and 0 < len(word) <= MOST_PART_CHARS
            and " " not in word
            and not is_rare_number
        ):
            kept.add(word)
    return SPECIAL + sorted(kept, key=lambda piece: (-counts[piece], piece))


def word_piece(pieces: list[str]) -> WordPiece:
    ids = {piece: i for i, piece in enumerate(pieces)}
    return WordPiece(ids, unk_token="[UNK]", max_input_chars_per_word=MOST_PART_CHARS)


class Cutter:
    def __init__(self, pieces: list[str]) -> None:
        self.model = word_piece(pieces)
        self.known: dict[str, list[tuple[int, int]]] = {}

    def word(self, word: str) -> list[tuple[int, int]]:
        """The id and shape of each piece."""
        if word not in self.known:
            found = [(token.id, case_of(part)) for part in parts(word) for token in self.model.tokenize(fold(part))]
            found = found[:MOST_WORD_PIECES] or [(UNKNOWN, Case.LOWER)]
            self.known[word] = [(piece, case + len(Case) * (i > 0)) for i, (piece, case) in enumerate(found)]
        return self.known[word]
