"""A bidirectional LSTM layer for Thinc, on NumPy's matrix products.

Thinc's own LSTM pads every sentence and calls BLIS. This one packs sentences by time step and
runs both directions in each product.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from thinc.api import Model, Ragged, glorot_uniform_init


def bidirectional_lstm(inputs: int, width: int) -> Model[Any, Any]:
    """Each direction gives `width` outputs."""

    def initialise(model: Model[Any, Any], X: object = None, Y: object = None) -> None:
        for name, rows in (("W", inputs), ("U", width)):
            pair = [glorot_uniform_init(model.ops, (rows, 4 * width)) for _ in range(2)]
            model.set_param(name, np.stack(pair))  # type: ignore[arg-type]
        bias = np.zeros((2, 1, 4 * width), np.float32)
        bias[..., width : 2 * width] = 0.5  # start by remembering
        model.set_param("b", bias)  # type: ignore[arg-type]

    return Model("lstm", _forward, init=initialise, params=dict.fromkeys("WUb"))


def _packing(lengths: NDArray[Any]) -> tuple[NDArray[Any], list[tuple[int, int]]]:
    """Each direction's order of tokens, by step and longest sentence first; each step's slice."""
    longest_first = np.argsort(-lengths, kind="stable")
    step, place = np.nonzero(np.arange(lengths.max())[:, None] < lengths[longest_first])
    sentence = longest_first[place]
    end = np.cumsum(lengths)[sentence]
    order = np.stack([end - lengths[sentence] + step, end - 1 - step])
    return order, list(pairwise([0, *np.cumsum(np.bincount(step)).tolist()]))


def _forward(
    model: Model[Any, Any], sentences: Any, is_train: bool
) -> tuple[Ragged, Callable[[Any], Ragged]]:
    W, U, b = (np.asarray(model.get_param(name)) for name in "WUb")
    width = U.shape[1]
    order, steps = _packing(sentences.lengths)
    inputs = sentences.dataXd[order]
    hidden = np.empty((2, order.shape[1], width), np.float32)
    state = cell = np.zeros((2, steps[0][1], width), np.float32)
    history = []
    for start, end in steps:
        state, cell = state[:, : end - start], cell[:, : end - start]
        gates = inputs[:, start:end] @ W
        gates += state @ U
        gates += b
        np.tanh(gates, out=gates)
        # (1 + tanh) / 2 is a sigmoid, so one call serves all four gates.
        write, keep, show = (gates[..., i * width : (i + 1) * width] + 1 for i in range(3))
        new_cell = 0.5 * (write * gates[..., 3 * width :] + keep * cell)
        squashed = np.tanh(new_cell)
        if is_train:
            history.append((start, end, state, cell, gates, write, keep, show, squashed))
        state, cell = np.multiply(0.5 * show, squashed, out=hidden[:, start:end]), new_cell
    outputs = np.empty((order.shape[1], 2, width), np.float32)
    outputs[order, [[0], [1]]] = hidden

    def backprop(gradient: Any) -> Ragged:
        d_hidden = gradient.dataXd.reshape(outputs.shape)[order, [[0], [1]]]
        d_gates = np.empty((2, order.shape[1], 4 * width), np.float32)
        states = np.empty_like(hidden)
        later_state, later_cell = np.zeros((2, 2, steps[0][1], width), np.float32)
        for start, end, state, cell, gates, write, keep, show, squashed in reversed(history):
            n, states[:, start:end] = end - start, state
            d_state = 0.5 * (d_hidden[:, start:end] + later_state[:, :n])
            d_cell = 0.5 * (later_cell[:, :n] + d_state * show * (1 - squashed**2))
            parts = d_cell * gates[..., 3 * width :], d_cell * cell, d_state * squashed
            d_gates[:, start:end] = np.concatenate([*parts, d_cell * write], 2) * (1 - gates**2)
            later_state[:, :n], later_cell[:, :n] = d_gates[:, start:end] @ U.mT, d_cell * keep
        model.inc_grad("W", inputs.mT @ d_gates)
        model.inc_grad("U", states.mT @ d_gates)  # type: ignore[arg-type]
        model.inc_grad("b", d_gates.sum(axis=1, keepdims=True))
        d_inputs = np.empty_like(inputs)
        d_inputs[[[0], [1]], order] = d_gates @ W.mT
        return Ragged(d_inputs.sum(axis=0), sentences.lengths)

    return Ragged(outputs.reshape(-1, 2 * width), sentences.lengths), backprop  # type: ignore[arg-type]
