# %% [markdown]
# # Explore
#
# [← The Monte Carlo study](05_mise_study.ipynb) · [The paper](https://arxiv.org/abs/2508.09278) · [How large is the class? →](theory/A_entropy.ipynb)
#
# *Beside the paper: §4.1 and §4.2 (equations 21–23 and 28). Scaling λ is our experiment; at 1 this is the paper's estimator.*
#
# The estimator has two settings, the length $J$ of the series and the threshold λ. **What does each do to the fit, and how does
# that change with the density and the sample size?** Here you can move all four.
#
# The controls need a running kernel: `make lab`, open this notebook, and choose *Run → Run All Cells*. GitHub and the report show a still.

# %%
from functools import cache

import numpy as np
from ipywidgets import Dropdown, FloatSlider, SelectionSlider

from replication import estimate_density, get_target, run_study
from replication.exhibits.explore_plot import selection_fit_and_mise
from replication.notebook import start

# %% tags=["parameters"]
run, p = start(
    target="paper",
    basis="cosine",
    seed=20211213,
    out=None,  # a folder in which to save the still
)

# %%
run, p = run.with_papermill()  # takes any values given on the command line
others = ["paper", "scattered_1", "beta_2_5", "bimodal", "claw", "steps"]
targets = {f.name: f for f in [p.design.target, *map(get_target, others)]}

# %% [markdown]
# ## One sample, and many
#
# One sample shows what is kept and how the fit looks. To judge a threshold we need the MISE, so a small study tries every multiple
# of λ on the same 30 samples, with the paper's truncation for comparison.

# %%
scales = np.arange(2, 16) / 10


@cache
def mise_curve(f, n, J, basis, seed):
    rules = [f"paper(scale={scale})" for scale in scales] + ["truncation"]
    ise = run_study(f, n, 30, J, basis, rules, seed).results.ise.to_numpy()
    *by_scale, truncation = ise.reshape(len(rules), -1).mean(axis=1)
    return np.array(by_scale), truncation


def picture(target, n, J, scale):
    f, basis = targets[target], p.design.basis
    X = f.sample(n, p.seed)
    fit = estimate_density(X, support=(0, 1), basis=basis, rule=f"paper(scale={scale})", cutoff=J)
    return selection_fit_and_mise(f, X, fit, scale, scales, *mise_curve(f, n, J, basis, p.seed))


# %% [markdown]
# ## The controls
#
# The top panel shows the sample's coefficients against the threshold, with rings on the true ones that are worth keeping.
# Below it are the fit to that sample, and the MISE at each multiple of λ. The dot is where the slider stands.

# %%
sizes = [100, 200, 500, 1000, 2000, 5000, 10_000, 15_000, 20_000, 50_000]
run.interact(
    picture,
    "explore",
    target=Dropdown(options=list(targets), description="target"),
    n=SelectionSlider(options=sizes, value=20_000, description="n"),
    J=SelectionSlider(options=[10, 20, 50, 100, 200, 500], value=200, description="J"),
    scale=FloatSlider(1, min=scales[0], max=scales[-1], step=0.1, description="λ ×"),
)

# %% [markdown]
# These are the numbers behind the curve as it first appears.

# %%
mise, truncation = mise_curve(p.design.target, 20_000, 200, p.design.basis, p.seed)
print(f"MISE at the paper's λ: {mise[scales == 1][0]:.4f}")
print(f"least MISE: {mise.min():.4f}, at {scales[mise.round(9).argmin()]} times λ")
print(f"truncation: {truncation:.4f}")

# %% [markdown]
# ## What to look for
#
# - **Lower λ in the paper's design.** The rings come in one by one, and the MISE falls. Then the line reaches the cloud of noise, and the fit grows whiskers.
#   The paper's λ is well clear of the cloud, because [its proof](theory/C_the_proof.ipynb) needs the bar almost never to fail.
# - **Raise $n$.** The cloud and the threshold sink together, like $1 / \sqrt n$, and the true coefficients stay where they are.
# - **Choose `scattered_1`, and shorten $J$.** Its largest wave is at $j = 119$. No threshold can keep what the series does not reach.
# - **Choose `beta_2_5`.** Its coefficients come in their natural order, so there is little to search for. Truncation beats the paper's λ, and it takes a lower one to win.
#
# Each of these is one density. The paper's theorems are about the worst density in a class, and the next three notebooks are about them.

# %% [markdown]
# [← The Monte Carlo study](05_mise_study.ipynb) · [The paper](https://arxiv.org/abs/2508.09278) · [How large is the class? →](theory/A_entropy.ipynb)
