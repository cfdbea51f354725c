# %% [markdown]
# # B. The minimax rate
#
# [← How large is the class?](A_entropy.ipynb) · [The paper](https://arxiv.org/abs/2508.09278) · [The proof →](C_the_proof.ipynb)
#
# *Beside the paper: Definition 2.3, Theorem 3.2 and Appendix A.4.*
#
# Theorem 3.2 is about every estimator, including those that nobody has thought of. It says that none has a worst-case
# MISE over the class that falls faster than $n^{-r}$, where $r = (2k - 1) / (2k)$. **How can one know that, and how
# close do real estimators come?**

# %%
import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import ndtr, rel_entr

from replication import get_target, run_study
from replication.notebook import (
    BLUE,
    GREY,
    GUIDE,
    PALE,
    TRUTH,
    VERMILION,
    new_figure,
    rule_style,
    start,
)
from replication.simulation.entropy import entropy_above, entropy_below
from replication.simulation.minimax import assouad_bound, cube_bound, ellipsoid_risk, linear_risk
from replication.simulation.rates import polynomial_decay

# %% tags=["parameters"]
run, p = start(
    seed=20211213,
    out=None,  # a folder in which to save the figures and tables
)

# %%
run, p = run.with_papermill()  # takes any values given on the command line
rng = np.random.default_rng(p.seed)
k, A, n = 2, 1, 1000
r, C = 1 - 1 / (2 * k), A**2 / (2 * k - 1)
tau = A * np.arange(2.0, 20_000) ** -k  # the sides of the box, from j = 2
print(f"worked example: k = {k}, A = {A}, r = {r}, n = {n:,}")

# %% [markdown]
# ## What minimax means
#
# No estimator is best everywhere: one that ignores the data and answers $g$ is perfect when $f = g$. So we judge each
# by its *worst* case over a class $\mathcal{F}$, and ask for the least such worst case. Definition 2.3 calls $\psi_n$
# the minimax rate if
#
# $$\inf_{\hat f} \, \sup_{f \in \mathcal{F}} \, E_f \lVert \hat f - f \rVert^2 \asymp \psi_n^2. \qquad (11)$$
#
# Try it on one coefficient, known to satisfy $|\theta| \le \tau$ and estimated with variance $1/n$. The rule
# $w \hat\theta$ has risk $w^2 / n + (1 - w)^2 \theta^2$. Keeping is $w = 1$ and dropping is $w = 0$. We measure in
# standard errors, and take $\tau = 1.5$.

# %%
theta = np.linspace(-1.5, 1.5, 101)
weights = np.linspace(0, 1, 1001)
risk = weights[:, None] ** 2 + (1 - weights[:, None]) ** 2 * theta**2  # row: w, column: θ
worst = risk.max(axis=1)
best = worst.argmin()
for row in [0, -1, best]:
    print(f"w = {weights[row]:.2f}: worst risk {worst[row]:.2f} / n")

# %%
figure, ax = new_figure("θ, in standard errors", "risk × n", height=2.7)
for row, color, name in [
    (0, GREY, "drop"),
    (-1, BLUE, "keep"),
    (best, VERMILION, "minimax weight"),
]:
    ax.plot(theta, risk[row], color=color, label=name)
    ax.plot(theta[[0, -1]], risk[row, [0, -1]], "o", color=color)
run.show(figure, "one_coefficient")

# %% [markdown]
# Dropping is best near zero. But each rule does worst at the ends, and the minimax weight makes that as low as it can
# be. Its risk there is $\tau^2 / (1 + n \tau^2)$: about the smaller of $\tau^2$ and $1/n$.
#
# The box $\mathcal{E}_k$ of [notebook A](A_entropy.ipynb#The-sandwich) is one such problem for each $j \ge 2$, with
# $\tau_j = A j^{-k}$. Its hard cases are its *corners*, $\theta_j = \pm \tau_j$, and the best linear rule has the
# worst-case risk
#
# $$R = \sum_{j \ge 2} \frac{\tau_j^2}{1 + n \tau_j^2}.$$
#
# $R$ will be our yardstick. But a cleverer rule might not be linear. To rule that out we must ask what the data can
# reveal at all.
#
# ## Densities that a sample cannot tell apart
#
# Here are two corners. They share their signs up to $j = 7$, and are opposite from there on. The histogram is a
# sample from the first.

# %%
corner = polynomial_decay(k, A, 1024, sign_seed=p.seed)
f, g = get_target(corner), get_target(corner * np.where(np.arange(1, 1025) <= 7, 1, -1))

x = np.linspace(0, 1, 500)
figure, ax = new_figure("x", "density", height=2.8)
ax.stairs(*np.histogram(f.sample(n, rng), 25, (0, 1), density=True), fill=True, color=PALE)
ax.plot(x, f.pdf(x), label="f, which made the sample", **TRUTH)
ax.plot(x, g.pdf(x), color=VERMILION, label="g")
run.show(figure, "look_alikes")


# %% [markdown]
# The eye cannot choose. The best possible test, by the Neyman–Pearson lemma, picks the density with the higher
# likelihood. We count how often it is wrong.

# %%
def log_likelihood_ratios(f, g, samples=1000):
    """Of f against g, in samples of n draws from f."""
    X = f.sample(samples * n, rng).reshape(samples, n)
    return np.log(f.pdf(X) / g.pdf(X)).sum(axis=1)


wrong = np.mean([log_likelihood_ratios(f, g) < 0, log_likelihood_ratios(g, f) < 0])
print(f"squared distance {f.ise(g.pdf):.4f}; the best test is wrong in {wrong:.0%} of samples")

# %% [markdown]
# That test was told that only two densities were possible, and it could pool the evidence of all their coefficients.
# An estimator must settle each sign separately, which is far harder. Here is the same test between
# $1 + \tau_j \phi_j$ and $1 - \tau_j \phi_j$. The normal approximation to its error is $\Phi(-\sqrt n \, \tau_j)$.

# %%
ratios = {}
for j in [3, 4, 6, 8, 12, 20]:
    plus, minus = (get_target([1] + [0] * (j - 2) + [sign * tau[j - 2]]) for sign in (1, -1))
    ratios[j] = np.append(log_likelihood_ratios(plus, minus), log_likelihood_ratios(minus, plus))

signs = pd.DataFrame({"j": list(ratios)})
signs["side, in standard errors"] = np.sqrt(n) * tau[signs.j - 2]
signs["wrong"] = [np.mean(ratio < 0) for ratio in ratios.values()]
signs["normal approximation"] = ndtr(-np.sqrt(n) * tau[signs.j - 2]).round(3)
run.table(signs, "telling_signs_apart", digits=2)


# %% [markdown]
# Once a side is below a standard error, its sign is little better than a guess. That happens near
# $j = (A^2 n)^{1 / (2k)}$. Each coefficient before that point costs about $1/n$, and all those after it together add
# a sum of the same order. The total is of order $n^{1 / (2k)} / n = n^{-r}$.
#
# ## Where entropy meets information
#
# The paper reaches this rate by another road, which works for any class whose entropy is known (Yang and Barron,
# 1999).
#
# Two densities that are $\varepsilon$ apart differ by about $\varepsilon^2$ in Kullback–Leibler divergence. So $n$
# draws carry about $n \varepsilon^2$ units of information on which is true. Picking one of $e^{M(\varepsilon)}$
# candidates takes $M(\varepsilon)$ units. With less, every method often picks wrongly (Fano's inequality), and is off
# by about $\varepsilon$. With more, choosing among the candidates succeeds. The two meet where
#
# $$M(\varepsilon) = n \varepsilon^2.$$
#
# We have $M$ between two bounds, so the crossing lies between two dots.

# %%
def lower(epsilon):
    return entropy_below(epsilon, tau)


def upper(epsilon):
    return entropy_above(epsilon, k, A, C)


def crossing(entropy, n):
    return brentq(lambda epsilon: entropy(epsilon) - n * epsilon**2, 1e-5, 1)


# %%
epsilons, sizes = np.geomspace(1e-4, 0.1, 40), np.array([10**4, 10**6, 10**8])
meets = np.array([[crossing(entropy, size) for entropy in (lower, upper)] for size in sizes])

figure, ax = new_figure("ε", "entropy, and information", height=3)
ax.fill_between(
    epsilons, [*map(lower, epsilons)], [*map(upper, epsilons)], color=PALE, label="M(ε)"
)
for size, meet in zip(sizes, meets, strict=True):
    ax.loglog(epsilons, size * epsilons**2, color=BLUE, label="nε²")
    ax.plot(meet, size * meet**2, "o", color=VERMILION, label="crossing")
    ax.text(np.sqrt(1.8 / size), 1.2, f"n = {size:,}", color=BLUE)
ax.set(ylim=(1, 2500), xlim=epsilons[[0, -1]])
run.show(figure, "crossing")

# %%
for size, (least, most) in zip(sizes, meets**2, strict=True):
    print(f"n = {size:>11,}: ε² is from {least * size**r:.1f} to {most * size**r:.1f} times n^-r")

# %% [markdown]
# With $M(\varepsilon) \asymp \varepsilon^{-2 / (2k - 1)}$ the solution is $\varepsilon^2 \asymp n^{-r}$. That is
# **Theorem 3.2**, for densities (ii) and for regression with Gaussian noise (i).
# [Notebook 9](../extensions/09_regression.ipynb) simulates the second, for which the basis must be orthonormal under
# the regressor's distribution. The crossing gives the order of the risk, and is not a bound on it.
#
# Given $k$, the rate is easy to attain. By equation (19) and the tail condition, the first $m$ terms have a MISE of
# at most $m \max f / n + C m^{1 - 2k}$ anywhere in the class, and $m = n^{1 / (2k)}$ makes that of order $n^{-r}$.
# What the paper's estimator adds is that it need not be told $k$.
#
# One step of the entropy argument needs care. The divergence is about $\varepsilon^2$ only for densities that are *bounded away from zero*.
# Take a density with heights $b$ and $2 - b$ on the two halves of the interval, and move both by
# $\varepsilon = 0.01$.

# %%
for b in [1, 0.1, 0.001, 0]:
    divergence = rel_entr([b + 0.01, 2 - b - 0.01], [b, 2 - b]).mean()
    print(f"b = {b:<5}  divergence / ε² = {divergence / 0.01**2:.1f}")

# %% [markdown]
# With a larger $A$ than ours, the class has members that touch zero. Convexity is the way round: a convex set holds
# $(f + 1) / 2$ along with $f$ and the uniform density, and that mixture is at least 1/2. The class is not convex, so
# Appendix A.4 applies Yang and Barron's theorems to the densities in the two convex sets of the sandwich.
#
# ## A lower bound with a height
#
# A rate is a slope, and says nothing at any one $n$. The test of signs above gives a number. This argument, Assouad's
# lemma, is our addition.
#
# 1. The worst case is at least the *average* over the corners of any box of densities in the class.
# 2. The error is a sum over coefficients. To estimate $\theta_j = \pm t_j$, let the estimator even be told all the
#    other signs.
# 3. Two densities $f$ and $g$ are left. The best guess is the posterior mean, and by the Cauchy–Schwarz inequality
#    its risk is at least $t_j^2 \left( \int \sqrt{f g} \right)^{2n}$.
# 4. If all the corners are at least $b$, then $\int \sqrt{f g} \ge 1 - t_j^2 / (2b)$. In the cosine basis
#    $b = 1 - \sqrt 2 \sum_j t_j$ will do.
#
# $$\inf_{\hat f} \, \sup_f \, E_f \lVert \hat f - f \rVert^2 \ge \sum_j t_j^2 \left( 1 - \frac{t_j^2}{2b} \right)^{2n}.$$
#
# We can check steps 3 and 4 on the pairs that we simulated. The posterior mean is $t \tanh(L/2)$, where $L$ is the
# log-likelihood ratio.

# %%
t = tau[signs.j - 2]
pairs = signs[["j"]].copy()
pairs["best risk / t²"] = [np.mean((1 - np.tanh(L / 2)) ** 2) for L in ratios.values()]
pairs["bound / t²"] = (1 - t**2 / (2 * (1 - np.sqrt(2) * t))) ** (2 * n)
run.table(pairs.round(2), "two_point_bound")

# %% [markdown]
# The bound is close where the sign is hard to tell, and it is lost where the sign is plain. So we use a smaller box,
# with the long sides cut to half a standard error. The library tries several such boxes, and keeps the best.

# %%
t = np.minimum(tau[:30], 0.5 / np.sqrt(n))
b = 1 - np.sqrt(2) * t.sum()
bound = np.sum(t**2 * (1 - t**2 / (2 * b)) ** (2 * n))

assert np.isclose(bound, cube_bound(t, n))
print(f"this box {bound:.5f}, the best box {assouad_bound(tau, n):.5f}")
print(f"R = {linear_risk(tau, n):.5f}")

# %% [markdown]
# So at this $n$, every estimator has a MISE of at least that on some density in the box, and therefore in the class.
#
# The truth is not far above. In the box no $\phi_j(X)$ has a variance above $1 + \tau_3 / \sqrt 2$, which is 1.08, so
# the linear rule's MISE is at most $1.08 R$. With Gaussian noise in place of a sample, no rule is below $0.8 R$
# (Donoho, Liu and MacGibbon, 1990; see the paper's footnote 1).
#
# ## How far each rule is above it
#
# Now the estimators. We draw 12 corners at random, and 20 samples from each, with $J = \sqrt n$. Besides the paper's
# two rules there are three from [notebook 6](../extensions/06_rules_and_kernels.ipynb). `universal` thresholds at
# $\sqrt{2 \ln J}$ standard errors, without the extra $\sqrt{\ln J}$ of (28). Our `adaptive` shrinks each coefficient
# under a prior that it fits to the data. `oracle` is no estimator, since it is told which coefficients to keep.

# %%
sizes = [10**3, 10**4, 10**5, 10**6]
rules = ["paper", "universal", "truncation", "oracle", "adaptive"]
studies = [
    run_study(
        polynomial_decay(k, A, 1024, sign_seed=seed), sizes, 20, "n^0.5", rules=rules, seed=seed
    )
    for seed in range(p.seed, p.seed + 12)
]
mise = pd.concat(study.summary() for study in studies).pivot_table("mise", "n", "rule")[rules]

# %%
R = np.array([linear_risk(tau, size) for size in sizes])
floor = np.array([assouad_bound(tau, size) for size in sizes])
above = mise.assign(**{"lower bound": floor}).div(R, axis=0)
run.table(above.round(2).assign(R=R), "mise_over_R")

# %% [markdown]
# The table and the right panel give each MISE as a multiple of $R$. No estimator's worst case can be in the shaded
# region.

# %%
figure, (left, right) = new_figure("n", "MISE", columns=2, height=3.3)
for ax, unit in [(left, 1), (right, R)]:
    ax.fill_between(sizes, 0, floor / unit, color=PALE, label="below the lower bound")
    ax.loglog(sizes, R / unit, label="R", **GUIDE)
    for rule in ["paper", "universal", "truncation", "adaptive"]:
        ax.plot(mise[rule] / unit, **rule_style(rule))
right.set(ylabel="MISE / R", ylim=(0.25, 15))
right.set_yticks([0.5, 1, 2, 5, 10], ["0.5", "1", "2", "5", "10"])
run.show(figure, "above_the_bound")

# %% [markdown]
# - **The lower bound** is a steady share of $R$, near a half. So the minimax risk over the box is known to within a
#   factor of 2.5 at every one of these $n$.
# - **The paper's rule** is about 4 times $R$ at first, and 10 times at the end. That slow drift is the logarithm in
#   "nearly minimax". [Notebook C](C_the_proof.ipynb#Where-the-logarithm-enters) traces it.
# - **The universal threshold** does better, and stays under 3 times $R$. The paper's proof does not cover it.
# - **Truncation** is close to $R$, and level with the oracle. Its cutoff $n^{1/4}$ happens to be exactly right for
#   $k = 2$ and $A = 1$, and these corners are in their natural order.
# - **Our adaptive rule** is as close, and is told neither $k$ nor $A$. That is a measurement on these corners. We
#   have no theorem for it.
#
# ## The Sobolev rate beside it
#
# The textbook class of smoothness $k$ is a Sobolev ellipsoid, $\sum_j j^{2k} \theta_j^2 \le A^2$. It lies inside our
# box, and touches the middle of each face. A member can spend its budget on any one coefficient, while a corner of
# the box is at the limit in all of them at once.
#
# So the ellipsoid is easier. Its rate is $n^{-2k / (2k + 1)}$ (Tsybakov, 2008), against the box's
# $n^{-(2k - 1) / (2k)}$. Here is the best linear rule's worst case over each.

# %%
sizes = 10 ** np.arange(3, 13, 3)
risks = pd.DataFrame(
    [[linear_risk(tau, size), ellipsoid_risk(tau, size)] for size in sizes],
    pd.Index(sizes, name="n"),
    ["box", "ellipsoid"],
)
run.table(risks.assign(ratio=risks.box / risks.ellipsoid), "sobolev")
slopes = np.log10(risks.iloc[-2] / risks.iloc[-1]) / 3
print(f"last slope, box:       {slopes.box:.3f}, in theory {r}")
print(f"last slope, ellipsoid: {slopes.ellipsoid:.3f}, in theory {2 * k / (2 * k + 1)}")

# %% [markdown]
# The ratio grows without limit, but only like $n^{1/20}$ at $k = 2$. In terms of rates, the box with exponent $k$ is
# as hard as a Sobolev class of smoothness $k - 1/2$.
#
# ## Exercises
#
# The solutions continue from the cells above.

# %% [markdown]
# **1. The height of the yardstick (derivation).** Replace the sum in $R$ by an integral, and show that $R \approx c \, A^{1/k} n^{-r}$. What is
# $c$?
#
# <details>
# <summary>Solution</summary>
#
# With $m = (A^2 n)^{1 / (2k)}$, the $j$-th term is $n^{-1} / (1 + (j / m)^{2k})$. Put $u = j / m$:
#
# $$R \approx \frac m n \int_0^\infty \frac{du}{1 + u^{2k}} = \frac{\pi / (2k)}{\sin (\pi / (2k))} \, A^{1/k} n^{-r}.$$
#
# So $c$ is 1.11 at $k = 2$.
#
# ```python
# c = np.pi / (2 * k) / np.sin(np.pi / (2 * k))
# assert np.isclose(linear_risk(tau, 1e12), c * A ** (1 / k) * 1e12**-r, rtol=0.005)
# ```
#
# </details>

# %% [markdown]
# **2. Below the lower bound.** Run `adaptive` on the corner whose signs are all positive, at $n = 10^6$. Compare its MISE with the lower
# bound. Is the bound wrong?
#
# <details>
# <summary>Solution</summary>
#
# The MISE is below the bound, and the bound stands. It is about the *worst* density in the class, and any one density
# can be easy. Here the coefficients $j^{-2}$ are much like those of a smooth density with a slope at one end, and the
# rule's prior has a term for that. This is why our corners have random signs.
#
# ```python
# study = run_study(polynomial_decay(2, 1, 1024), 10**6, 20, "n^0.5", rules="adaptive", seed=p.seed)
# assert study.summary().mise.item() < assouad_bound(np.arange(2.0, 1025) ** -2, 10**6)
# ```
#
# </details>

# %% [markdown]
# **3. The wrong smoothness.** Truncation at $n^{1/4}$ was nearly minimax above. Does it stay so at $k = 3$? Use equation (19), with every
# variance equal to 1.
#
# <details>
# <summary>Solution</summary>
#
# No. Its variance alone is $n^{-3/4}$, while $R$ is of order $n^{-5/6}$. The ratio grows like $n^{1/12}$, and in the
# end that is worse than any logarithm.
#
# ```python
# sides = np.arange(2.0, 20_000) ** -3
#
#
# def truncation_over_R(n):
#     m = round(n**0.25) - 1  # the constant is known
#     return (m / n + np.sum(sides[m:] ** 2)) / linear_risk(sides, n)
#
#
# assert np.isclose(truncation_over_R(1e16) / truncation_over_R(1e10), 1e6 ** (1 / 12), rtol=0.05)
# ```
#
# </details>

# %% [markdown]
# [← How large is the class?](A_entropy.ipynb) · [The paper](https://arxiv.org/abs/2508.09278) · [The proof →](C_the_proof.ipynb)
