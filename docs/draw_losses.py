"""Draw docs/losses.svg, our version of the paper's Figure 2."""

from itertools import cycle
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from nsvn_cli.models.parts import make_loss
from nsvn_cli.report.plots import COLOURS, STYLE

PANELS = {
    "From boosting": ["exponential", "logitboost", "doom2"],
    "Squared": ["squared", "tanh-squared", "squared-hinge"],
}

with rc_context(STYLE):
    figure, margin = Figure((7.5, 2.8), layout="constrained"), np.linspace(-2, 3, 200)
    for axes, (title, names) in zip(figure.subplots(1, 2), PANELS.items()):
        for name, colour, dashes in zip(names, COLOURS, cycle(["-", "--", ":"])):
            cost = make_loss(name).cost(margin[:, None], np.ones(1))
            axes.plot(margin, cost, dashes, color=colour, linewidth=2, label=name)
        axes.axvline(0, color="0.7", linewidth=0.8)
        axes.set(title=title, xlabel="margin y f(x)", ylabel="loss", ylim=(-0.05, 3.2))
        axes.legend(frameon=False)
    figure.savefig(Path(__file__).with_name("losses.svg"), metadata={"Date": None})
