"""Writes the student as ONNX.

The layers multiply in int8, on scales fixed here: scales taken from a batch would let one post change another's label.
"""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

import vocabulary
from student import HEADS, WIDTH, Layer, Student
from words import split

SAMPLE_POSTS = (
    "RT @mira_q: Sooooo happy with #NewYorkCity's café!!!!! 😍👍🏽❤️ https://example.org/a?b=1 :-)",
    "I don’t think O'Brien & McDonald's iPhone15 costs $1,299.99... @tom.example.org @ana@social.example </3",
    "ÉCOLE Straße İstanbul 𝐁𝐨𝐥𝐝 東京 ½ pneumonoultramicroscopicsilicovolcanoconiosis xqzvkwjxqzvkwjxqzvkwj WWW.EXAMPLE.ORG",
)
# AVX2 adds two products of a byte and a weight in 16 bits, and weights past this could overflow there.
MOST_LAYER_WEIGHT = 63
CLIPPED_SHARE = 1e-5

Ranges = dict[nn.Module, tuple[float, float]]


def inputs_of(model: nn.Module, run: Callable[[], object]) -> dict[nn.Module, Tensor]:
    """What each of the model's products is fed while `run` runs, with a row for each piece."""
    seen: dict[nn.Module, list[Tensor]] = {part: [] for part in model.modules() if isinstance(part, nn.Linear)}
    hooks = [part.register_forward_pre_hook(lambda part, given: seen[part].append(given[0])) for part in seen]
    run()
    for hook in hooks:
        hook.remove()
    return {part: torch.cat([batch.flatten(0, 1) for batch in batches]) for part, batches in seen.items()}


def input_ranges(model: Student, samples: Sequence[tuple[Tensor, Tensor]]) -> Ranges:
    inputs = inputs_of(model.layers, lambda: [model(ids, shapes) for ids, shapes in samples])
    shares = [CLIPPED_SHARE, 1 - CLIPPED_SHARE]
    return {part: tuple(np.quantile(values.numpy(), shares).tolist()) for part, values in inputs.items()}


def int8_rows(weights: Tensor, most: int) -> tuple[Tensor, Tensor]:
    scales = weights.abs().amax(1, keepdim=True) / most
    return (weights / scales).round().to(torch.int8), scales


class Graph:
    def __init__(self, ranges: Ranges) -> None:
        self.ranges = ranges
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def constant(self, value: Any) -> str:
        array = value.detach().numpy() if isinstance(value, Tensor) else np.array(value, dtype=np.int64)
        self.constants.append(numpy_helper.from_array(array, f"c{len(self.constants)}"))
        return self.constants[-1].name

    def op(self, kind: str, *inputs: str, output: str | None = None, **attributes: Any) -> str:
        name = output or f"v{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [name], **attributes))
        return name

    def linear(self, states: str, part: nn.Linear, output: str | None = None) -> str:
        product = self.op("MatMul", states, self.constant(part.weight.T))
        return self.op("Add", product, self.constant(part.bias), output=output)

    def int8_linear(self, states: str, part: nn.Linear, outputs: int = 1) -> list[str]:
        low, high = self.ranges[part]
        step = (high - low) / 255
        zero = self.constant(torch.tensor(round(-low / step), dtype=torch.uint8))
        rounded = self.op("QuantizeLinear", states, self.constant(torch.tensor(step)), zero)
        no_offset = self.constant(torch.tensor(0, dtype=torch.int8))
        results = []
        for weight, bias in zip(part.weight.chunk(outputs), part.bias.chunk(outputs), strict=True):
            values, scales = int8_rows(weight, MOST_LAYER_WEIGHT)
            product = self.op("MatMulInteger", rounded, self.constant(values.T), zero, no_offset)
            scaled = self.floats(product, self.constant(step * scales.flatten()))
            results.append(self.op("Add", scaled, self.constant(bias)))
        return results

    def floats(self, values: str, scales: str) -> str:
        return self.op("Mul", self.op("Cast", values, to=TensorProto.FLOAT), scales)

    def normed_sum(self, first: str, second: str, norm: nn.LayerNorm) -> str:
        total = self.op("Add", first, second)
        return self.op(
            "LayerNormalization", total, self.constant(norm.weight), self.constant(norm.bias), epsilon=norm.eps
        )

    def layer(self, states: str, layer: Layer) -> str:
        query, key, value = self.int8_linear(states, layer.attend, outputs=3)
        attended = self.op("Attention", query, key, value, q_num_heads=HEADS, kv_num_heads=HEADS)
        (merged,) = self.int8_linear(attended, layer.merge)
        states = self.normed_sum(merged, states, layer.attended_norm)
        (wide,) = self.int8_linear(states, layer.widen)
        (narrow,) = self.int8_linear(self.op("Gelu", wide), layer.narrow)
        return self.normed_sum(narrow, states, layer.norm)


@torch.no_grad()
def as_onnx(model: Student, samples: Sequence[tuple[Tensor, Tensor]]) -> onnx.ModelProto:
    graph = Graph(input_ranges(model, samples))
    table, scales = map(graph.constant, int8_rows(model.vectors(torch.arange(model.pieces.num_embeddings)), 127))
    pieces = graph.floats(graph.op("Gather", table, "input_ids"), graph.op("Gather", scales, "input_ids"))
    shaped = graph.op("Add", pieces, graph.op("Gather", graph.constant(model.shapes.weight), "shapes"))
    places = graph.op(
        "Slice",
        graph.constant(model.places),
        graph.constant([0]),
        graph.op("Shape", "input_ids", start=1),
        graph.constant([0]),
    )
    states = graph.normed_sum(shaped, places, model.norm)
    for layer in model.layers:
        assert isinstance(layer, Layer)
        states = graph.layer(states, layer)
    moods = graph.linear(states, model.sentiment)
    graph.op("ReduceMean", moods, graph.constant([1]), keepdims=0, output="sentiment")
    graph.linear(states, model.tags, output="tags")

    describe = helper.make_tensor_value_info
    inputs = [describe(name, TensorProto.INT32, ["posts", "pieces"]) for name in ("input_ids", "shapes")]
    outputs = [
        describe("sentiment", TensorProto.FLOAT, ["posts", model.sentiment.out_features]),
        describe("tags", TensorProto.FLOAT, ["posts", "pieces", model.tags.out_features]),
    ]
    body = helper.make_graph(graph.nodes, f"tweetpulse-{WIDTH}", inputs, outputs, graph.constants)
    return helper.make_model(body, opset_imports=[helper.make_opsetid("", 23)])


def write(model: Student, pieces: list[str], samples: Sequence[tuple[Tensor, Tensor]], folder: Path) -> None:
    exported = as_onnx(model, samples)
    onnx.checker.check_model(exported, full_check=True)
    onnx.save(exported, folder / "model.onnx")
    (folder / "vocabulary.txt").write_text("\n".join(pieces) + "\n", encoding="utf-8")
    # A Rust test cuts the same posts, and must get the same pieces.
    cutter = vocabulary.Cutter(pieces)
    cuts = (
        {"text": text, "pieces": [p for word in split(text) for p in cutter.word(word.text)]} for text in SAMPLE_POSTS
    )
    (folder / "pieces.jsonl").write_text(
        "".join(json.dumps(s, ensure_ascii=False) + "\n" for s in cuts), encoding="utf-8"
    )
