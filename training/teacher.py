"""Fine-tunes RoBERTa, with a head for each job, so that one pass over a post labels it for the student."""

import random
import unicodedata
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModel, AutoTokenizer

import data
import lessons
import scores
from data import Post
from words import LONG_RUN, parts

BASE = "FacebookAI/roberta-base"
FROZEN_LAYERS = 3
BATCH_TOKENS, JUDGED_TOKENS = 800, 1600
RATE = 3e-5
START, PAD, END = 0, 1, 2
NO_LABEL = -100
MOST_WORD_PIECES = 6

Curriculum = list[Sequence[Post]]


@cache
def tokenizer() -> Any:
    return AutoTokenizer.from_pretrained(BASE)


@cache
def pieces(word: str) -> list[int]:
    # RoBERTa has seen few emoji, but it can read their names.
    if len(word) == 1 and unicodedata.category(word) == "So":
        spelled = f" ({unicodedata.name(word, 'sign').lower().removeprefix('heavy black ')})"
    else:
        plain = LONG_RUN.sub(r"\1\1\1", " ".join(parts(word))).replace("’", "'")
        spelled = plain if plain[0] == "'" and len(plain) > 1 or plain[0] in ".,!?" else f" {plain}"
    return list(tokenizer().encode(spelled, add_special_tokens=False))[:MOST_WORD_PIECES]


def length(post: Post) -> int:
    return 2 + sum(len(pieces(word)) for word in post.words)


class Teacher(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = AutoModel.from_pretrained(
            BASE, add_pooling_layer=False, attention_probs_dropout_prob=0.0, hidden_dropout_prob=0.0
        )
        self.sentiment = nn.Linear(self.encoder.config.hidden_size, len(data.LABELS))
        self.tags = nn.Linear(self.encoder.config.hidden_size, data.TAG_COUNT)

    def encode(self, posts: Sequence[Post]) -> tuple[Tensor, Tensor]:
        """The state of each post as a whole, and of each word's first piece, post after post."""
        rows, firsts = [], []
        for row, post in enumerate(posts):
            ids = [START]
            for word in post.words:
                firsts.append((row, len(ids)))
                ids += pieces(word)
            rows.append(torch.tensor([*ids, END]))
        padded = pad_sequence(rows, batch_first=True, padding_value=PAD)
        mask = padded != PAD
        with torch.autocast("cpu", torch.bfloat16):
            states = self.encoder(padded, attention_mask=mask).last_hidden_state.float()
        pooled = (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        return pooled, states[tuple(torch.tensor(firsts).T)]

    def forward(self, posts: Sequence[Post]) -> tuple[Tensor, Tensor]:
        pooled, words = self.encode(posts)
        return self.sentiment(pooled), self.tags(words)

    @staticmethod
    def batches(posts: Sequence[Post]) -> list[Sequence[int]]:
        return data.batches(range(len(posts)), lambda i: length(posts[i]), JUDGED_TOKENS, random.Random(0))

    @torch.no_grad()
    def judge(self, posts: Sequence[Post]) -> list[tuple[Tensor, Tensor]]:
        """Each post's sentiment logits and tag logits."""
        judged: dict[int, tuple[Tensor, Tensor]] = {}
        for batch in self.batches(posts):
            sentiment, tags = self([posts[i] for i in batch])
            judged |= dict(
                zip(batch, zip(sentiment, tags.split([len(posts[i].words) for i in batch]), strict=True), strict=True)
            )
        return [judged[i] for i in range(len(posts))]


def with_lessons(stages: list[list[Post]], tweets: list[Post], rng: random.Random) -> Curriculum:
    steps = []
    for posts in stages:
        steps += data.batches(
            posts + lessons.patterned(6, rng) + lessons.with_emoji(tweets, 400, rng), length, BATCH_TOKENS, rng
        )
    return steps


def both_jobs(folder: Path, rng: random.Random) -> Curriculum:
    """Three stages. The entity sets are small, so they come in each; the other sentiment sets come early."""
    tweets = data.sentiment(folder, "tweeteval-train")
    others = rng.sample(data.sentiment(folder, "tse-train"), 5000) + rng.sample(
        data.sentiment(folder, "goemotions-train"), 7000
    )
    tagged = data.entities(folder, "btc-train")
    rare = data.entities(folder, "wnut17-train")
    rng.shuffle(tweets)
    stages = [
        others[::2] + tweets[:12000] + tagged + rare,
        others[1::2] + tweets[12000:28000] + tagged + rare[::2],
        tweets[28000:] + [p for p in tweets[:12000] if p.label == 0] + tagged,
    ]
    return with_lessons(stages, tweets, rng)


def sentiment_only(folder: Path, rng: random.Random) -> Curriculum:
    """One pass in another order, for a second teacher whose mistakes are not the first one's."""
    tweets = data.sentiment(folder, "tweeteval-train")
    others = rng.sample(data.sentiment(folder, "goemotions-train"), 3000)
    rng.shuffle(tweets)
    return with_lessons([others + tweets[:16000], tweets[16000:]], tweets, rng)


def loss(model: Teacher, batch: Sequence[Post], weights: Tensor) -> Tensor:
    sentiment, tags = model(batch)
    labels = torch.tensor([NO_LABEL if p.label is None else p.label for p in batch])
    wanted = torch.tensor([tag for p in batch for tag in p.tags or [NO_LABEL] * len(p.words)])
    summed = cross_entropy(sentiment, labels, weights, reduction="sum") + 0.3 * cross_entropy(
        tags, wanted, reduction="sum"
    )
    return summed / 32


def report(model: Teacher, folder: Path) -> str:
    tweets, tagged = data.sentiment(folder, "tweeteval-val"), data.entities(folder, "btc-dev")
    recall = scores.macro_recall([p.label for p in tweets], [int(s.argmax()) for s, _ in model.judge(tweets)])
    f1 = scores.entity_f1([p.tags or [] for p in tagged], [t.argmax(1).tolist() for _, t in model.judge(tagged)])
    return f"teacher: macro recall {recall:.1f} on tweeteval-val, entity F1 {f1:.1f} on btc-dev"


def train(steps: Curriculum, folder: Path, work: Path) -> Teacher:
    torch.manual_seed(len(steps))
    model = Teacher()
    finished, checkpoint = work / "teacher.pt", work / "teacher-checkpoint.pt"
    if finished.exists():
        model.load_state_dict(torch.load(finished))
        return model.eval()

    layers = model.encoder.encoder.layer
    model.encoder.embeddings.requires_grad_(False)
    layers[:FROZEN_LAYERS].requires_grad_(False)
    heads = [*model.sentiment.parameters(), *model.tags.parameters()]
    groups: list[dict[str, Any]] = [
        {"params": list(layers[FROZEN_LAYERS:].parameters())},
        {"params": heads, "lr": 10 * RATE},
    ]
    optimiser = torch.optim.AdamW(groups, lr=RATE, betas=(0.9, 0.98), fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: min((step + 1) / 100, 1 - step / len(steps)))
    resumable: list[Any] = [model, optimiser, schedule]
    if checkpoint.exists():
        for part, state in zip(resumable, torch.load(checkpoint), strict=True):
            part.load_state_dict(state)

    # Macro recall counts each class alike, and negative tweets are the rarest.
    weights = torch.tensor([1.6, 0.8, 0.9])
    for step in range(schedule.last_epoch, len(steps)):
        loss(model, steps[step], weights).backward()
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
        if step % 20 == 0:
            print(f"teacher: step {step} of {len(steps)}", flush=True)
        if step % 400 == 399:
            torch.save([part.state_dict() for part in resumable], checkpoint)
    torch.save(model.state_dict(), finished)
    print(report(model.eval(), folder), flush=True)
    return model
