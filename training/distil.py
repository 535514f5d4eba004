"""Trains the student on the teacher's labels, the gold labels and the made-up lessons."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.functional import kl_div, one_hot

import data
import lessons
import scores
import vocabulary
from data import Post
from student import WINDOW, Student
from vocabulary import Cutter
from words import Case

BATCH_TOKENS = 2048
MATRIX_RATE, PIECE_RATE, OTHER_RATE = 1.2e-3, 1e-3, 1e-3
TAG_WEIGHT = 0.25
GOLD_SHARE = {"sentiment": 0.25, "tags": 0.5}
SWAPPED_COPIES = 3

# A post with the teacher's probabilities for its sentiment and for its words' tags, where there are any.
Example = tuple[Post, Tensor | None, Tensor | None]


@dataclass
class Group:
    """The examples of one length. A target of zeros teaches nothing."""

    places: list[int]
    ids: Tensor
    shapes: Tensor
    is_first: Tensor
    sentiment: Tensor
    tags: Tensor


def blend(gold: int | list[int] | None, taught: Tensor | None, shape: tuple[int, ...], share: float) -> Tensor:
    if gold is None:
        return torch.zeros(shape) if taught is None else taught
    certain = one_hot(torch.tensor(gold), shape[-1]).float()
    return certain if taught is None else share * certain + (1 - share) * taught


def grouped(examples: Sequence[Example], cutter: Cutter) -> list[Group]:
    by_length = defaultdict(list)
    for place, (post, sentiment, tags) in enumerate(examples):
        pieces = [
            (vocabulary.START, 0),
            *(piece for word in post.words for piece in cutter.word(word)),
            (vocabulary.END, 0),
        ]
        if len(pieces) <= WINDOW:
            mood = blend(post.label, sentiment, (len(data.LABELS),), GOLD_SHARE["sentiment"])
            word_tags = blend(post.tags, tags, (len(post.words), data.TAG_COUNT), GOLD_SHARE["tags"])
            by_length[len(pieces)].append((place, pieces, mood, word_tags))
    groups = []
    for rows in by_length.values():
        places, all_pieces, moods, all_tags = zip(*rows, strict=True)
        ids, shapes = torch.tensor(all_pieces).unbind(2)
        is_first = (shapes < len(Case)) & (ids != vocabulary.START) & (ids != vocabulary.END)
        targets = torch.zeros(*ids.shape, data.TAG_COUNT)
        targets[is_first] = torch.cat(all_tags)
        groups.append(Group(list(places), ids, shapes, is_first, torch.stack(moods), targets))
    return groups


def with_swapped_names(examples: Sequence[Example], rng: random.Random) -> Iterator[Example]:
    """Gold sentences with other names of the same type, so that the student reads the context too."""
    names = defaultdict(set)
    for post, _, taught in examples:
        if taught is not None:
            certainty, tags = taught.max(1)
            for start, end, kind in scores.spans(tags.tolist()):
                if min(certainty[start:end].tolist()) > 0.85:
                    names[kind].add(tuple(post.words[start:end]))
    pools = {kind: sorted(found) for kind, found in names.items()}
    for post, _, _ in list(examples) * SWAPPED_COPIES if pools else []:
        if post.tags and any(post.tags):
            words, swapped = list(post.words), list(post.tags)
            for start, end, kind in sorted(scores.spans(post.tags), reverse=True):
                name = rng.choice(pools[kind])
                words[start:end], swapped[start:end] = name, [1 + 2 * kind] + [2 + 2 * kind] * (len(name) - 1)
            yield Post(words, tags=swapped), None, None


def made_up(examples: Sequence[Example], rng: random.Random) -> list[Example]:
    labelled = [post for post, _, _ in examples if post.label is not None]
    posts = lessons.patterned(len(examples) // 2500, rng) + lessons.with_emoji(labelled, len(examples) // 40, rng)
    return [(post, None, None) for post in posts] + list(with_swapped_names(examples, rng))


def loss(model: Student, group: Group, rows: Tensor) -> Tensor:
    ids, shapes = group.ids[rows], group.shapes[rows]
    # Hiding words and capitals now and then keeps the student from leaning on them alone.
    ids = ids.masked_fill((torch.rand(ids.shape) < 0.03) & (ids > vocabulary.END), vocabulary.UNKNOWN)
    shapes = torch.where(torch.rand(len(rows), 1) < 0.06, shapes - shapes % len(Case), shapes)
    with torch.autocast("cpu", torch.bfloat16):
        sentiment, tags = model(ids, shapes)
    sentiment_loss = -(group.sentiment[rows] * sentiment.log_softmax(1)).sum()
    tag_loss = -(group.tags[rows] * tags.log_softmax(2)).sum()
    return torch.as_tensor((sentiment_loss + TAG_WEIGHT * tag_loss) / 100)


@torch.no_grad()
def judge(model: Student, posts: Sequence[Post], cutter: Cutter) -> list[tuple[Post, Tensor, Tensor]]:
    judged = []
    for group in grouped([(post, None, None) for post in posts], cutter):
        sentiment, tags = model(group.ids, group.shapes)
        judged += [
            (posts[place], sentiment[row], tags[row][group.is_first[row]]) for row, place in enumerate(group.places)
        ]
    return judged


def report(model: Student, folder: Path, cutter: Cutter) -> str:
    figures = []
    for name in ("tweeteval-val", "goemotions-val", "dynasent-r2-val"):
        judged = judge(model, data.sentiment(folder, name), cutter)
        figures.append(
            f"{name} {scores.macro_recall([p.label for p, _, _ in judged], [int(s.argmax()) for _, s, _ in judged]):.1f}"
        )
    for name in ("btc-dev", "wnut17-dev"):
        judged = judge(model, data.entities(folder, name), cutter)
        figures.append(
            f"{name} {scores.entity_f1([p.tags or [] for p, _, _ in judged], [t.argmax(1).tolist() for _, _, t in judged]):.1f}"
        )
    return ", ".join(figures)


@torch.no_grad()
def distance(model: Student, unseen: list[Group]) -> float:
    """From the teacher's sentiment. The validation sets are too small to tell two good students apart; this can."""
    total = sum(float(kl_div(model(g.ids, g.shapes)[0].log_softmax(1), g.sentiment, reduction="sum")) for g in unseen)
    return total / sum(len(group.ids) for group in unseen)


def train(
    model: Student, groups: list[Group], epochs: int, pace: float, checkpoint: Path, describe: Callable[[], str]
) -> None:
    dense = [parameter for name, parameter in model.named_parameters() if name != "pieces.weight"]
    matrices = [parameter for parameter in model.layers.parameters() if parameter.ndim == 2]
    others = [parameter for parameter in dense if parameter not in set(matrices)]
    optimisers: list[torch.optim.Optimizer] = [
        torch.optim.Muon(matrices, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
        torch.optim.SparseAdam([model.pieces.weight]),
        torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0.02, fused=True),
    ]
    resumable: list[torch.nn.Module | torch.optim.Optimizer] = [model, *optimisers]
    done = 0
    if checkpoint.exists():
        done, states = torch.load(checkpoint)
        for part, state in zip(resumable, states, strict=True):
            part.load_state_dict(state)

    for epoch in range(done, epochs):
        torch.manual_seed(epoch)
        steps = [(g, rows) for g in groups for rows in torch.randperm(len(g.ids)).split(BATCH_TOKENS // g.ids.shape[1])]
        random.Random(epoch).shuffle(steps)
        for step, (group, rows) in enumerate(steps):
            progress = (epoch + step / len(steps)) / epochs
            loss(model, group, rows).backward()
            torch.nn.utils.clip_grad_norm_(dense, 1.0)
            for optimiser, rate in zip(optimisers, (MATRIX_RATE, PIECE_RATE, OTHER_RATE), strict=True):
                optimiser.param_groups[0]["lr"] = pace * rate * min(progress / 0.03 + 0.01, 1 - progress)
                optimiser.step()
                optimiser.zero_grad()
        torch.save((epoch + 1, [part.state_dict() for part in resumable]), checkpoint)
        print(f"student, epoch {epoch + 1}: {describe()}", flush=True)


@torch.no_grad()
def calibrate(model: Student, folder: Path, cutter: Cutter) -> None:
    """Favours no class for being common in training, then scales the logits so that confidence matches accuracy."""
    judged = judge(model, data.sentiment(folder, "tweeteval-val"), cutter)
    logits, wanted = torch.stack([s for _, s, _ in judged]), torch.tensor([p.label for p, _, _ in judged])
    share_of_post = 1 / (len(data.LABELS) * wanted.bincount()[wanted])
    bias = torch.zeros(len(data.LABELS))
    for _ in range(200):
        bias -= (len(data.LABELS) * share_of_post @ (logits + bias).softmax(1)).log()
    accuracy = ((logits + bias).argmax(1) == wanted).float().mean()
    scale = min(
        torch.arange(0.4, 2.0, 0.01),
        key=lambda s: float((((logits + bias) * s).softmax(1).amax(1).mean() - accuracy).abs()),
    )
    model.sentiment.weight *= scale
    model.sentiment.bias.copy_((model.sentiment.bias + bias) * scale)
