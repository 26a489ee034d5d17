"""Learn a reaction-diffusion pattern of 2 x 29 x 29 numbers, with SFMDS on your own networks.

    python examples/gray_scott.py [--method sfmds_soft] [--steps N] [--size N] [--output FOLDER]

A drop of the second chemical grows into a ring, and settles as a frame along the edges, where the
first is fed in. It saves the model, and a picture of the truth beside rollouts.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure
from scipy.ndimage import laplace
from torch import nn

import stable_motion as sm
from stable_motion.evaluate.audit import report

SIZE = 29
STEPS = 6000
FEED, KILL, DIFFUSION = 0.037, 0.06, (0.16, 0.08)
TIMES = np.linspace(0.0, 10.0, 201)  # a second is 100 of the equations' units of time


def simulate(random, size=SIZE):
    """The (201, 2 size^2) states after a drop of random place, shape and strength.

    u' = Du lap u - u v^2 + F (1 - u) and v' = Dv lap v + u v^2 - (F + k) v, by Euler steps of 1,
    with u = 1 and v = 0 beyond the edges.
    """
    cells = np.moveaxis(np.mgrid[:size, :size], 0, -1) - size // 2
    offsets = (cells - random.uniform(-0.05, 0.05, 2) * size) / random.uniform(3.0, 4.5, 2)
    drop = random.uniform(0.6, 0.9) * np.exp(-(offsets**2).sum(axis=-1))
    u, v, states = 1.0 - drop, 0.5 * drop, []
    for _ in range(1001):
        states.append(np.ravel([u, v]))
        reaction = u * v * v
        u = u + DIFFUSION[0] * laplace(u, mode="constant", cval=1.0) - reaction + FEED * (1.0 - u)
        v = v + DIFFUSION[1] * laplace(v, mode="constant") + reaction - (FEED + KILL) * v
    return np.array(states[::5])


def conv(inputs, outputs, stride=1):
    return nn.Conv2d(inputs, outputs, 3, stride, padding=1)


class UNet(nn.Module):
    """Takes rows to rows. It sees each cell's place too, since its input is less the goal."""

    def __init__(self, size, width=16):
        super().__init__()
        self.size = size
        self.place = nn.Parameter(0.3 * torch.randn(width, size, size))
        self.first = conv(2, width)
        self.down = nn.Sequential(conv(width, 2 * width, 2), nn.SiLU())
        self.bottom = nn.Sequential(
            conv(2 * width, 2 * width, 2), nn.SiLU(), conv(2 * width, 2 * width), nn.SiLU()
        )
        self.up = nn.Sequential(conv(2 * width, width), nn.SiLU())
        self.last = nn.Sequential(conv(width, width), nn.SiLU(), conv(width, 2))
        self.direct = conv(2, 2)

    def forward(self, x):
        image = x.reshape(-1, 2, self.size, self.size)
        image = image.contiguous(memory_format=torch.channels_last)  # a third quicker on a CPU
        fine = nn.functional.silu(self.first(image) + self.place)
        coarse = self.down(fine)
        coarse = self.up(coarse + enlarged(self.bottom(coarse), (self.size + 1) // 2))
        return (self.last(fine + enlarged(coarse, self.size)) + self.direct(image)).flatten(1)


def enlarged(image, size):
    return nn.functional.interpolate(image, scale_factor=2.0)[..., :size, :size]


class Residual(nn.Module):
    """The soft psi: any network will do."""

    def __init__(self, size):
        super().__init__()
        self.network = UNet(size, width=8)

    def forward(self, x):
        return x + 0.1 * self.network(x)


class Couplings(nn.Module):
    """The hard psi. Each layer scales and shifts one chemical by a function of the other."""

    def __init__(self, size, count=4, width=8):
        super().__init__()
        self.size = size
        self.layers = nn.ModuleList(
            nn.Sequential(conv(1, width), nn.Tanh(), conv(width, 2)) for _ in range(count)
        )
        for layer in self.layers:
            nn.init.zeros_(layer[-1].weight)

    def forward(self, x):
        kept, moved = x.reshape(-1, 2, self.size, self.size).chunk(2, dim=1)
        for layer in self.layers:
            scale, shift = layer(kept).chunk(2, dim=1)
            kept, moved = moved * scale.tanh().exp() + shift, kept
        return torch.cat([kept, moved], dim=1).flatten(1)

    def inverse(self, z):
        moved, kept = z.reshape(-1, 2, self.size, self.size).chunk(2, dim=1)
        for layer in reversed(self.layers):
            scale, shift = layer(kept).chunk(2, dim=1)
            moved, kept = kept, (moved - shift) / scale.tanh().exp()
        return torch.cat([moved, kept], dim=1).flatten(1)


def taught(size=SIZE, count=16):
    random = np.random.default_rng(0)
    return sm.Demonstrations([TIMES] * count, [simulate(random, size) for _ in range(count)])


def networks(method, size=SIZE, steps=STEPS):
    """The options of `fit`."""
    torch.manual_seed(0)
    psi = Couplings(size) if method == "sfmds_hard" else Residual(size)
    return {"flow": UNet(size), "psi": psi, "routes": 1, "steps": steps}


def strangers(random, size=SIZE):
    """Images like no taught one: noise, stronger noise, stripes, a chessboard and a blank."""
    rows, columns = np.mgrid[:size, :size]
    period, square = random.uniform(4.0, 12.0), random.integers(2, 6)
    stripes = 0.5 + 0.5 * np.sin(2.0 * np.pi * (rows + random.normal() * columns) / period)
    board = (rows // square + columns // square) % 2
    noise = random.random((2, size, size)), random.normal(0.5, 1.0, (2, size, size))
    blank = random.random((2, 1, 1)) * np.ones((size, size))
    return np.reshape([*noise, [stripes, 1 - stripes], [board, 0.5 * board], blank], (5, -1))


def picture(rows, size=SIZE):
    """The second chemical over time, for each label's states, which are 0.05 s apart."""
    frames = (0, 20, 40, 60, 80, 100, 130, 200, 600)
    figure = Figure(figsize=(11, 0.4 + 1.15 * len(rows)), layout="constrained")
    panels = figure.subplots(len(rows), len(frames))
    for (label, states), row in zip(rows.items(), panels, strict=True):
        row[0].set_ylabel(label, rotation=0, ha="right", va="center")
        for frame, axes, top in zip(frames, row, panels[0], strict=True):
            image = states[min(frame, len(states) - 1)].reshape(2, size, size)[1]
            axes.imshow(image, vmin=0.0, vmax=0.45)
            axes.set(xticks=[], yticks=[])
            top.set_title(f"{frame * TIMES[1]:g} s")
    return figure


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--method", choices=("sfmds_hard", "sfmds_soft"), default="sfmds_hard")
    parser.add_argument("--steps", type=int, default=STEPS)
    parser.add_argument("--size", type=int, default=SIZE)
    parser.add_argument("--output", type=Path, default=Path("out"))
    args = parser.parse_args()
    model = sm.fit(taught(args.size), args.method, **networks(args.method, args.size, args.steps))
    model.save(args.output / "gray_scott.onnx")
    print(report(model.metadata.audit))

    random = np.random.default_rng(1)
    truth = simulate(random, args.size)
    paths = model.rollout([truth[0], *strangers(random, args.size)], TIMES[1], 600)
    labels = ("rollout", "from noise", "strong noise", "stripes", "a chessboard", "a blank")
    rows = {"truth, not taught": truth} | dict(zip(labels, paths, strict=True))
    picture(rows, args.size).savefig(args.output / "gray_scott.png")
    print(f"Saved gray_scott.onnx and gray_scott.png in {args.output}.")


if __name__ == "__main__":
    main()
