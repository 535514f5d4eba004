"""Writes the student as ONNX.

Weights are stored as int8 and the arithmetic is float: scales taken from a batch would let one post change another's label.
"""

import json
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


class Graph:
    def __init__(self) -> None:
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

    def int8(self, weights: Tensor, across: int) -> tuple[str, str]:
        scales = weights.abs().amax(across, keepdim=True) / 127
        return self.constant((weights / scales).round().to(torch.int8)), self.constant(scales)

    def floats(self, values: str, scales: str) -> str:
        return self.op("Mul", self.op("Cast", values, to=TensorProto.FLOAT), scales)

    def linear(self, states: str, weight: Tensor, bias: Tensor, output: str | None = None) -> str:
        product = self.op("MatMul", states, self.floats(*self.int8(weight.T, 0)))
        return self.op("Add", product, self.constant(bias), output=output)

    def normed_sum(self, first: str, second: str, norm: nn.LayerNorm) -> str:
        total = self.op("Add", first, second)
        return self.op(
            "LayerNormalization", total, self.constant(norm.weight), self.constant(norm.bias), epsilon=norm.eps
        )

    def layer(self, states: str, layer: Layer) -> str:
        query, key, value = (
            self.linear(states, weight, bias)
            for weight, bias in zip(layer.attend.weight.chunk(3), layer.attend.bias.chunk(3), strict=True)
        )
        attended = self.op("Attention", query, key, value, q_num_heads=HEADS, kv_num_heads=HEADS)
        states = self.normed_sum(
            self.linear(attended, layer.merge.weight, layer.merge.bias), states, layer.attended_norm
        )
        wide = self.op("Gelu", self.linear(states, layer.widen.weight, layer.widen.bias))
        return self.normed_sum(self.linear(wide, layer.narrow.weight, layer.narrow.bias), states, layer.norm)


@torch.no_grad()
def as_onnx(model: Student) -> onnx.ModelProto:
    graph = Graph()
    table, scales = graph.int8(model.vectors(torch.arange(model.pieces.num_embeddings)), 1)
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
    moods = graph.linear(states, model.sentiment.weight, model.sentiment.bias)
    graph.op("ReduceMean", moods, graph.constant([1]), keepdims=0, output="sentiment")
    graph.linear(states, model.tags.weight, model.tags.bias, output="tags")

    describe = helper.make_tensor_value_info
    inputs = [describe(name, TensorProto.INT32, ["posts", "pieces"]) for name in ("input_ids", "shapes")]
    outputs = [
        describe("sentiment", TensorProto.FLOAT, ["posts", model.sentiment.out_features]),
        describe("tags", TensorProto.FLOAT, ["posts", "pieces", model.tags.out_features]),
    ]
    body = helper.make_graph(graph.nodes, f"tweetpulse-{WIDTH}", inputs, outputs, graph.constants)
    return helper.make_model(body, opset_imports=[helper.make_opsetid("", 23)])


def write(model: Student, pieces: list[str], folder: Path) -> None:
    exported = as_onnx(model)
    onnx.checker.check_model(exported, full_check=True)
    onnx.save(exported, folder / "model.onnx")
    (folder / "vocabulary.txt").write_text("\n".join(pieces) + "\n", encoding="utf-8")
    # A Rust test cuts the same posts, and must get the same pieces.
    cutter = vocabulary.Cutter(pieces)
    samples = (
        {"text": text, "pieces": [p for word in split(text) for p in cutter.word(word.text)]} for text in SAMPLE_POSTS
    )
    (folder / "pieces.jsonl").write_text(
        "".join(json.dumps(s, ensure_ascii=False) + "\n" for s in samples), encoding="utf-8"
    )
