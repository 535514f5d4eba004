"""The model that ships: a very small BERT with a head for sentiment and a head for entity tags."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, gelu
from transformers import AutoModel

import data
import vocabulary

WIDTH = 128
HEADS = 4
LAYERS = 3
INNER = 384
WINDOW = 96
RICH_BASE = "google-bert/bert-base-uncased"
FEATURES_PER_SOURCE = 256
DROPOUT = 0.1


class Layer(nn.Module):
    def __init__(self, source: nn.Module, is_new: bool) -> None:
        """Starts as a pretrained layer. One that is added on top starts as nearly no change."""
        super().__init__()
        weights = source.state_dict()
        self.attend, self.merge = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.widen, self.narrow = nn.Linear(WIDTH, INNER), nn.Linear(INNER, WIDTH)
        self.attended_norm, self.norm = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)
        strength = weights["intermediate.dense.weight"].norm(dim=1) * weights["output.dense.weight"].norm(dim=0)
        kept, scale = strength.topk(INNER).indices, 0.1 if is_new else 1.0
        start = {
            "narrow.weight": weights["output.dense.weight"][:, kept] * scale,
            "narrow.bias": weights["output.dense.bias"] * scale,
        }
        for part in ("weight", "bias"):
            start[f"attend.{part}"] = torch.cat(
                [weights[f"attention.self.{role}.{part}"] for role in ("query", "key", "value")]
            )
            start[f"merge.{part}"] = weights[f"attention.output.dense.{part}"] * scale
            start[f"widen.{part}"] = weights[f"intermediate.dense.{part}"][kept]
            if not is_new:
                start[f"attended_norm.{part}"] = weights[f"attention.output.LayerNorm.{part}"]
                start[f"norm.{part}"] = weights[f"output.LayerNorm.{part}"]
        self.load_state_dict(start, strict=False)

    def forward(self, states: Tensor) -> Tensor:
        query, key, value = self.attend(states).unflatten(2, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        # PyTorch's own attention is several times slower than this on a CPU in bfloat16.
        attended = ((query @ key.mT * (WIDTH / HEADS) ** -0.5).softmax(-1) @ value).transpose(1, 2).flatten(2)
        states = self.attended_norm(states + self.merge(attended))
        return torch.as_tensor(self.norm(states + self.narrow(gelu(self.widen(states)))))


def rich_table() -> Tensor:
    return torch.as_tensor(AutoModel.from_pretrained(RICH_BASE).embeddings.word_embeddings.weight.detach())


def from_base_pieces(table: Tensor, pieces: list[str]) -> Tensor:
    """A row for each of our pieces: its own if BERT has one, else the mean of those that spell it."""
    base = vocabulary.word_piece(vocabulary.base_pieces())
    return torch.stack([table[[token.id for token in base.tokenize(piece)]].mean(0) for piece in pieces])


def main_directions(table: Tensor) -> Tensor:
    directions, strengths, _ = torch.linalg.svd(table - table.mean(0), full_matrices=False)
    features = (directions * strengths.sqrt())[:, :FEATURES_PER_SOURCE]
    return torch.as_tensor(features / features.std())


class Student(nn.Module):
    """A piece's vector is its own row plus a learned view of what larger models know of it. Export adds the two up."""

    features: Tensor

    def __init__(self, pieces: list[str]) -> None:
        super().__init__()
        base = AutoModel.from_pretrained(vocabulary.BASE)
        self.register_buffer("features", torch.zeros(len(pieces), 1))
        self.view = nn.Linear(1, WIDTH, bias=False)
        own = from_base_pieces(base.embeddings.word_embeddings.weight.detach(), pieces)
        self.pieces = nn.Embedding(len(pieces), WIDTH, sparse=True, _weight=own)
        self.shapes = nn.Embedding(vocabulary.SHAPES, WIDTH)
        nn.init.zeros_(self.shapes.weight)
        places = base.embeddings.position_embeddings.weight[:WINDOW] + base.embeddings.token_type_embeddings.weight[0]
        self.places = nn.Parameter(places.detach().clone())
        self.norm = base.embeddings.LayerNorm
        pretrained = base.encoder.layer
        self.layers = nn.Sequential(
            *(Layer(pretrained[i % len(pretrained)], i >= len(pretrained)) for i in range(LAYERS))
        )
        self.sentiment = nn.Linear(WIDTH, len(data.LABELS))
        self.tags = nn.Linear(WIDTH, data.TAG_COUNT)

    @torch.no_grad()
    def take_features(self, pieces: list[str], described: Path) -> None:
        """Keeps each piece's vector as it is, and starts a new view: of BERT's features, and of a teacher's if any."""
        self.pieces.weight.copy_(self.vectors(torch.arange(len(pieces))))
        sources = [from_base_pieces(rich_table(), pieces), *([torch.load(described)] if described.exists() else [])]
        self.features = torch.cat([main_directions(source) for source in sources], 1)
        self.view = nn.Linear(self.features.shape[1], WIDTH, bias=False)
        nn.init.zeros_(self.view.weight)

    def vectors(self, ids: Tensor) -> Tensor:
        return torch.as_tensor(self.pieces(ids) + 0.05 * self.view(self.features[ids]))

    def forward(self, ids: Tensor, shapes: Tensor) -> tuple[Tensor, Tensor]:
        """A batch holds posts of one length, here as in serving, so there is no padding and no mask."""
        states = self.norm(self.vectors(ids) + self.shapes(shapes) + self.places[: ids.shape[1]])
        states = self.layers(dropout(states, DROPOUT, torch.is_grad_enabled()))
        return self.sentiment(states).mean(1).float(), self.tags(states).float()
