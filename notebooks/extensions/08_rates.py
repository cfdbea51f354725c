# %% [markdown]
# # 8. Testing the rate
#
# [← Your own data](07_your_data.ipynb) · [The paper](https://arxiv.org/abs/2508.09278) · [Regression →](09_regression.ipynb)
#
# *Our extension. It tests §3 (Theorems 3.1 and 3.2) and §4.2 (Theorem 4.2) by simulation.*
#
# The paper's main claim is about a *rate*. Over the class with exponent $k$, no estimator's worst-case MISE falls faster than
# $n^{-r}$, where $r = (2k - 1) / (2k)$, and $f^\ast$ attains $(\ln^2 n / n)^r$ without knowing $k$. The paper's own simulation has
# ten coefficients and four close sample sizes, so it cannot show this. **Is the rate visible in a simulation that could?**

# %%
import numpy as np
import pandas as pd

from replication import get_target, run_study
from replication.notebook import GUIDE, new_figure, rule_style, start_extension
from replication.simulation.rates import class_constants, log_log_slope, polynomial_decay

# %% tags=["parameters"]
run, p = start_extension(
    smoothness=[1.5, 2, 3],  # the values of k
    largest_n=10_000_000,
    cutoff_power=0.6,  # J is n to this power
    rate_replications=20,
    seed=20211213,
    out=None,  # a folder in which to save the figures and tables
)

# %%
run, p = run.with_papermill()  # takes any values given on the command line
sizes = np.geomspace(1000, p.largest_n, 9).round().astype(int)

# %% [markdown]
# ## How entropy gives the rate
#
# **Count the functions that can be told apart.** The metric entropy $M(\varepsilon)$ of a class is the logarithm of the
# largest number of its members that are all $\varepsilon$ apart in $L^2$. By the tail condition, everything past the first $m$ coefficients
# has squared norm at most $C m^{1 - 2k}$. That is below $\varepsilon^2$ once
#
# $$m \approx \varepsilon^{-2 / (2k - 1)}.$$
#
# So at resolution $\varepsilon$ the class has about $m$ dimensions. It really does fill them: each of those $m$ coefficients
# may be $\pm A m^{-k}$, and two sign patterns that differ in a fixed share of places are about $\sqrt m \, m^{-k} \approx \varepsilon$ apart. There
# are exponentially many such patterns, so $M(\varepsilon)$ is of order $m$. That is Theorem 3.1. Reordering adds nothing to this order, because
# the tail condition holds with or without it.
#
# **Count what the data can tell.** Two densities that are $\varepsilon$ apart differ by about $\varepsilon^2$ in Kullback–Leibler
# divergence, so $n$ draws carry about $n \varepsilon^2$ units of information on which is true. Picking one of
# $e^{M(\varepsilon)}$ candidates takes $M(\varepsilon)$ units. With less, every method often picks wrongly (Fano's inequality), and is off by
# $\varepsilon$. With more, choosing among the candidates succeeds. The two meet where
#
# $$M(\varepsilon) = n \varepsilon^2, \qquad \text{so that} \qquad \varepsilon^2 = n^{-(2k - 1) / (2k)}.$$
#
# This is the argument of Yang and Barron (1999), and it gives Theorem 3.2.
#
# **Where thresholding loses its logarithm.** About $\lambda^{-1/k}$ coefficients exceed λ. The rest are dropped, and their squares sum to about
# $\lambda^{2 - 1/k} = (\lambda^2)^r$. With $\lambda^2$ of order $\ln^2 n / n$, that is Theorem 4.2.
#
# ## Densities in the class
#
# We take $\theta_j = A j^{-k}$, which sits exactly on the envelope, in natural order and shuffled. The shuffle stays within blocks, so that no
# coefficient moves more than eightfold. $A$ makes $\theta_2 = 0.36$ for every $k$. We cut the series far out, and check that the cut is invisible:
# the table gives the constants of Definition 2.1, and the squared norm that was cut off.

# %%
terms = int(np.clip(p.largest_n**0.6, 2**14, 2**17))
targets, rows = {}, []
for k in p.smoothness:
    for order, shuffle in [("natural", None), ("shuffled", p.seed)]:
        theta = polynomial_decay(k, 0.36 * 2**k, terms, shuffle)
        targets[k, order] = get_target(theta)
        A, C = class_constants(theta, k)
        cut = A**2 * terms ** (1 - 2 * k) / (2 * k - 1)
        rows.append([k, order, A, C, targets[k, order].curve.lowest()[1], cut])
members = pd.DataFrame(rows, columns=["k", "order", "A", "C", "least value", "cut off"])
run.table(members, "class_members")

# %% [markdown]
# Shuffling leaves $A$ alone and raises $C$, as it should.
#
# ## The simulation
#
# We compare five rules with $J = n^p$. Two are infeasible yardsticks. `best_truncation` knows the best cutoff, and `oracle` knows which coefficients to keep.

# %%
rules = ["truncation", "paper", "best_truncation", "adaptive", "oracle"]
cutoff = f"n^{p.cutoff_power}"
summaries = {
    key: run_study(f, sizes, p.rate_replications, cutoff, rules=rules, seed=p.seed).summary()
    for key, f in targets.items()
}
results = pd.concat(summaries, names=["k", "order"]).droplevel(2).reset_index()
run.save(results, "rates")
print(
    f"the cut is below 0.1% of every MISE: {members['cut off'].max() < 1e-3 * results.query('k == k.min()').mise.min()}"
)

# %% [markdown]
# On log-log axes a rate is a slope. The grey lines have the slopes of theory, and their heights mean nothing. The dashed one is the minimax
# rate $n^{-r}$, and the dotted one is Theorem 4.2's bound $(\ln^2 n / n)^r$.

# %%
figure, axes = new_figure(
    "n", "MISE", len(p.smoothness), 2, 0.6 + 2 * len(p.smoothness), sharex=True, sharey="row"
)
for ax, ((k, order), summary) in zip(axes, summaries.items(), strict=True):
    mise, r = summary.pivot(index="n", columns="rule", values="mise"), 1 - 1 / (2 * k)
    for rule in rules:
        ax.loglog(mise[rule], linewidth=1, markersize=3, **rule_style(rule))
    minimax, bound = sizes**-r, (np.log(sizes) ** 2 / sizes) ** r
    ax.plot(sizes, minimax / minimax[-1] * mise.oracle.iloc[-1] / 2, label="minimax rate", **GUIDE)
    ax.plot(
        sizes, bound / bound[-1] * mise.paper.iloc[-1] * 2, ":", color="grey", label="Theorem 4.2"
    )
    ax.set_title(f"k = {k}, {order}")
run.show(figure, "rates")


# %% [markdown]
# ## Fitted slopes
#
# We regress $\ln \mathrm{MISE}$ on $\ln (1/n)$. The standard error comes from the scatter about the line, so it includes both Monte Carlo noise and
# the steps that arise as single coefficients cross a threshold. The last column regresses the paper's rule on $\ln^2 n / n$ instead, as Theorem 4.2 suggests.

# %%
def slope(x, y):
    return "{:.2f} ± {:.2f}".format(*log_log_slope(x, y))


rows = []
for (k, order), summary in summaries.items():
    mise = summary.pivot(index="n", columns="rule", values="mise")
    row = {"k": k, "order": order, "r": round(1 - 1 / (2 * k), 2)}
    row |= {rule: slope(1 / sizes, mise[rule]) for rule in rules}
    rows.append(row | {"paper, on log scale of 4.2": slope(np.log(sizes) ** 2 / sizes, mise.paper)})
run.table(pd.DataFrame(rows), "slopes")

# %% [markdown]
# With the default parameters, we read the table as follows.
#
# - **The oracle** has slope $r$, to within 0.03, in either order. So the minimax rate really is the difficulty of these densities.
# - **The paper's rule** falls clearly short of $r$ against $1/n$, and matches it against $\ln^2 n / n$. The logarithm in Theorem 4.2 is
#   no artefact of the proof. It multiplies the slope by $1 - 2 / \ln n$, which is 0.83 at $n = 10^5$ and approaches 1 very slowly.
#   The order of the coefficients makes no difference to this rule.
# - **Truncation at $n^{1/4}$** is tuned for $k = 2$. At $k = 1.5$ its bias limits the slope to $1/2$, and at $k = 3$ its variance limits it to $3/4$.
#   On shuffled densities it moves in large steps, so its fitted slopes are uncertain.
# - **The best truncation** has about the right slope even after shuffling. That is no surprise, since the tail condition alone gives the rate $r$.
#   What thresholding adds is that it needs no $k$, and does not pay for the large $C$.
# - **Our adaptive rule** has about the oracle's slope, with no visible logarithm. In natural order it even beats the oracle, which may only keep or drop. These
#   coefficients are all positive and smooth in $j$, so the end-slope term of its prior predicts them. That is luck with these densities, and no contradiction of a worst-case bound.
#
# Slopes are not levels. In natural order the paper's rule has the *largest* MISE of the five at every $n$ here, and even plain truncation beats it.
#
# Slopes at $k = 3$ are the least reliable for every rule. Even at $n = 10^7$ only a handful of coefficients matter there, as the next table shows.
#
# ## It adapts without knowing $k$
#
# Nothing in the paper's rule mentions $k$, yet the number of terms that it keeps grows faster for a rougher density, as
# $\lambda^{-1/k}$ says it should. Truncation at $n^{1/4}$ keeps the same number whatever the density.

# %%
ends = results[
    (results.order == "natural") & (results.rule != "adaptive") & results.n.isin(sizes[::4])
]
run.table(ends.pivot(index=["rule", "k"], columns="n", values="terms").round(), "terms_kept")


# %% [markdown]
# ## A more hostile density
#
# The author's notebook remarks that its density could be made harder still. Here is such a density: the same kind of sizes, $\pm 1.2 / r^2$ for
# $r = 2, \dots, 31$, but at random places among the first 2,000 terms. It is in the class with $k = 2$, for an enormous $C$.
#
# We add a Gaussian kernel estimator, reflected at the ends. In the cosine basis it multiplies each coefficient by a weight, so it
# can be written as a rule. We give it the *best possible* bandwidth, found from the true coefficients.

# %%
def best_kernel(estimates):
    truth, bandwidths = estimates.truth, np.geomspace(1e-5, 1, 60)
    weight = np.exp(-((np.pi * np.outer(bandwidths, np.arange(estimates.cutoff))) ** 2) / 2)
    mise = weight**2 @ truth.variance / estimates.n + (1 - weight) ** 2 @ truth.theta**2
    return weight[mise.argmin()] * estimates.theta


hostile = get_target("random(k=2, A=1.2, reach=2000)")
contenders = ["truncation", best_kernel, "best_truncation", "paper", "adaptive"]
summary = run_study(
    hostile, sizes[:7], p.rate_replications, 4096, rules=contenders, seed=p.seed
).summary()
mise = summary.pivot(index="n", columns="rule", values="mise")[summary.rule.unique()]
run.table(mise, "hostile", digits=2)

# %%
figure, (left, right) = new_figure("", "", columns=2, height=3)
x = np.linspace(0, 0.04, 1000)
left.plot(x, hostile.pdf(x), color="black", linewidth=0.8)
left.set(xlabel="x (the first 4% of the support)", ylabel="density")
for rule in mise:
    right.loglog(mise[rule], linewidth=1, markersize=3, **rule_style(rule))
right.set(xlabel="n", ylabel="MISE")
run.show(figure, "hostile")

# %% [markdown]
# Truncation at $n^{1/4}$ never reaches the large terms. The best cutoff and the best kernel can, but only by paying for a thousand or more useless
# terms on the way. Thresholding pays for the ones it keeps. This is the situation that the paper's class is meant to describe, and here its estimator wins clearly.
#
# ## Try changing this
#
# - Set `largest_n = 1e9`, and wait some minutes. Do the slopes move towards $r$?
# - Set `cutoff_power = 0.8`. The longer series raises λ, and should leave the slopes alone.
# - Raise `reach` to 4,000. The best kernel gets worse. Does the paper's rule notice?

# %% [markdown]
# [← Your own data](07_your_data.ipynb) · [The paper](https://arxiv.org/abs/2508.09278) · [Regression →](09_regression.ipynb)
