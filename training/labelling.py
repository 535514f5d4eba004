"""Has the teacher label posts and words for the student. Work is saved in shards, so a stopped run goes on."""

import random
from pathlib import Path

import torch
from torch import Tensor

import data
from data import Post
from teacher import Teacher

SHARD = 10_000
# These sets repeat themselves, or are unlike posts, so more of them teaches little.
MOST_FROM = {"stocknet": 10_000, "crisislex-t6": 22_000, "tweeteval-emoji": 60_000, "tse-train": 20_000}

Judged = tuple[Post, Tensor, Tensor]


def corpus(folder: Path) -> list[Post]:
    rng = random.Random(0)
    sets = data.unlabelled(folder) | {name: data.sentiment(folder, name) for name in ("tse-train", "goemotions-train")}
    others = [
        p for name, posts in sets.items() for p in rng.sample(posts, min(len(posts), MOST_FROM.get(name, len(posts))))
    ]
    rng.shuffle(others)
    # Each set's raters drew the line to neutral elsewhere, so only TweetEval's own labels are kept.
    gold = (
        data.entities(folder, "btc-train")
        + data.entities(folder, "wnut17-train")
        + data.sentiment(folder, "tweeteval-train")
    )
    return gold + [Post(p.words) for p in others]


def label_posts(teacher: Teacher, posts: list[Post], name: str, work: Path) -> None:
    for start in range(0, len(posts), SHARD):
        path = work / f"{name}-{start:07}.pt"
        if not path.exists():
            shard = posts[start : start + SHARD]
            sentiment, tags = zip(*teacher.judge(shard), strict=True)
            rows = [(p.words, p.label, p.tags) for p in shard]
            torch.save((rows, torch.stack(sentiment), torch.cat(tags)), path)
            print(f"labelled {start + len(shard)} of {len(posts)} {name}", flush=True)


def judged_posts(name: str, work: Path) -> list[Judged]:
    judged: list[Judged] = []
    for path in sorted(work.glob(f"{name}-*.pt")):
        rows, sentiment, tags = torch.load(path)
        posts = [Post(*row) for row in rows]
        judged += zip(posts, sentiment.softmax(1), tags.softmax(1).split([len(p.words) for p in posts]), strict=True)
    return judged


@torch.no_grad()
def describe_pieces(teacher: Teacher, pieces: list[str], work: Path) -> None:
    """What the teacher makes of each piece by itself. The student then knows words that it never meets in training."""
    path = work / "pieces.pt"
    if path.exists():
        return
    posts = [Post([piece.removeprefix("##") or "#"]) for piece in pieces]
    described = torch.zeros(len(posts), teacher.sentiment.in_features)
    for batch in teacher.batches(posts):
        described[list(batch)] = teacher.encode([posts[i] for i in batch])[0]
    torch.save(described, path)
