"""Makes a trained teacher multiply in int8, which labels half as many posts again in the same time."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from data import Post
from export import inputs_of, int8_rows
from teacher import Teacher


class Int8Linear(nn.Module):
    def __init__(self, source: nn.Linear, sample: Tensor) -> None:
        """A few of RoBERTa's channels are far larger than the rest, so the weights take over part of their size."""
        super().__init__()
        self.evening = (sample.abs().amax(0) / source.weight.abs().amax(0)).sqrt()
        values, scales = int8_rows(source.weight * self.evening, 127)
        self.values, self.scales, self.bias = values.T.contiguous(), scales.flatten(), source.bias

    def forward(self, states: Tensor) -> Tensor:
        rounded, steps = int8_rows(states.flatten(0, 1) / self.evening, 127)
        product = torch._int_mm(rounded, self.values).float().mul_(steps)
        return torch.addcmul(self.bias, product, self.scales).view(*states.shape[:2], -1)


@torch.no_grad()
def quicken(teacher: Teacher, sample: Sequence[Post]) -> None:
    inputs = inputs_of(teacher.encoder, lambda: teacher.judge(sample))
    for name, part in list(teacher.encoder.named_modules()):
        if isinstance(part, nn.Linear):
            teacher.encoder.set_submodule(name, Int8Linear(part, inputs[part]))
