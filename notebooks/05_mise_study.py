# %% [markdown]
# # 5. The Monte Carlo study
#
# [← The P-algorithm](04_p_algorithm.ipynb) · [The paper](https://arxiv.org/abs/2508.09278) · [Explore →](explore.ipynb)
#
# *Beside the paper: §5.2 (equations 31 and 32, Remark 5.1), §5.3 and Figure 2.*
#
# The paper reports that its estimator $f^\ast$ has a lower MISE than truncation, its "f-check", at four
# sample sizes. **Do its eight numbers replicate, and what drives them?**

# %%
from statistics import NormalDist

import numpy as np

from replication import run_study
from replication.exhibits.study_plots import cutoffs_against_rule, ise_histograms, mise_against_n
from replication.exhibits.study_tables import (
    as_ranges,
    borderline_terms,
    cutoff_ratios,
    exact_truncation,
    first_rule,
)
from replication.notebook import start
from replication.simulation.published import compare_with_published

# %% tags=["parameters"]
run, p = start(
    target="paper",
    basis="cosine",
    rules=["paper", "truncation"],
    sample_sizes=[5000, 10000, 15000, 20000],
    replications=1000,
    cutoff=200,
    seed=20211213,
    checkpoint=None,  # or a file, so that a long study can resume
    out=None,  # a folder in which to save the figures and tables
)

# %%
run, p = run.with_papermill()  # takes any values given on the command line
print(f"target {p.design.target.name}, {p.design.basis.name} basis, {p.replications:,} replications")

# %% [markdown]
# ## The whole study in plain NumPy
#
# A replication draws a sample, fits each estimator, and records its integrated squared error, such as
# $\mathrm{ISE} = \int (f^\ast - f)^2$. The paper integrates numerically. But when the selected series is
# already nonnegative, as it is in the paper's design, Parseval's identity gives the integral exactly:
#
# $$\mathrm{ISE} = \sum_{j \le J} (\tilde\theta_j - \theta_j)^2 + \sum_{j > J} \theta_j^2.$$
#
# So the study needs no library at all. Whatever the parameters above, this section uses the paper's design. Here are its
# coefficients, and its distribution function on a grid.

# %%
n, J, B = 5000, 200, 10
theta = np.zeros(J)
theta[0] = 1
theta[np.array([2, 3, 11, 14, 13, 7, 8, 15, 5]) - 1] = 2 / np.arange(2, 11) ** 2  # largest first

omega = np.pi * np.arange(J)
grid = np.linspace(0, 1, 20_001)
F = grid + np.sqrt(2) * np.sin(np.outer(grid, omega[1:15])) / omega[1:15] @ theta[1:15]

# %% [markdown]
# And here is §5.2. Each replication has a random stream of its own, the same that `run_study` gives it, so the two should agree sample by sample.

# %%
z = NormalDist().inv_cdf(1 - 1 / (4 * J * np.sqrt(np.pi * np.log(J))))
ise = np.empty((2, B))
for b in range(B):
    stream = np.random.SFC64(np.random.SeedSequence(p.seed, spawn_key=(n, b)))
    X = np.interp(np.random.Generator(stream).random(n), F, grid)  # the inverse transform
    phi = np.sqrt(2) * np.cos(np.outer(X, omega))  # (29)
    phi[:, 0] = 1
    theta_hat = phi.mean(axis=0)  # (20)
    lam = np.sqrt(np.log(J) / n) * z * phi.std(axis=0).max()  # (28)
    thresholded = np.where(np.abs(theta_hat) >= lam, theta_hat, 0)  # (21)
    truncated = np.where(np.arange(J) < int(n**0.25), theta_hat, 0)  # (31)
    ise[:, b] = np.sum((thresholded - theta) ** 2), np.sum((truncated - theta) ** 2)

# %%
library = run_study("paper", n, B, J, seed=p.seed).results.ise.to_numpy().reshape(2, B)
assert np.allclose(ise, library, rtol=0, atol=1e-7)
print("mean ISE of f* and of truncation, by hand:", ise.mean(axis=1).round(6))
print("and from run_study:                       ", library.mean(axis=1).round(6))

# %% [markdown]
# ## The study
#
# `run_study` is that loop made fast, for any target and rule. When a series does go negative, it projects and integrates.
# With $B$ replications at each sample size, and every rule applied to the same samples, it estimates
#
# $$\mathrm{MISE} \approx \frac 1 B \sum_{b=1}^B \mathrm{ISE}_b. \qquad (32)$$
#
# That is itself a sample mean, so it has a standard error, `se`. The table also gives the standard deviation and the
# 5% and 95% quantiles of the ISE, the mean number of terms kept, the mean λ, and the share of replications
# in which the projection had work to do.

# %%
study = run_study(**p.study_arguments(), checkpoint=run.checkpoint)
summary = study.summary()
run.save(study.results, "ise")
run.table(summary, "mise")

# %% [markdown]
# In the paper's design the last column is zero: no estimate goes negative, so the published
# numbers do not depend on the P-algorithm at all.
#
# ## Why the errors clump
#
# Here is the distribution of the ISE for the first rule, at its first cutoff. If the number of terms kept takes only a few values, each has a colour.

# %%
run.show(ise_histograms(study), "sim_ISE")

# %% [markdown]
# Under hard thresholding a coefficient near λ is kept in some samples and dropped in others. Kept, it costs its
# sampling error, of order $1/n$. Dropped, it costs all of $\theta_j^2$. When only a few coefficients are borderline, as in
# the paper's design, the histogram has one clump for each outcome, and the gaps between clumps are those $\theta_j^2$.
# The next table finds the true coefficient that is nearest to λ at each $n$.

# %%
if borderline := borderline_terms(study):
    run.table(borderline, "borderline")
else:
    print("This rule has no single threshold.")

# %% [markdown]
# ## The MISE at each sample size
#
# With the paper's design, this is its Figure 2. Our values are printed in colour, and the published ones in brackets, with a ring at each.
# The bars are two Monte Carlo standard errors either side of the MISE, and may be smaller than the markers.
# The bands cover the 5% to 95% range of the ISE. Bars show how well we know the mean, and bands show how
# differently a single sample can turn out.

# %%
comparison = compare_with_published(study)
run.show(mise_against_n(summary, comparison), "sim_MISE")

# %% [markdown]
# In the paper's design, $f^\ast$ improves steadily, as λ falls past one coefficient after another. The MISE of truncation is
# nearly all bias, so it moves in steps. It drops between 10,000 and 15,000 because $\lfloor n^{1/4} \rfloor$ reaches 11,
# and takes in the large $\theta_{11}$. The bands overlap in places: $f^\ast$ wins on average, and not in every sample.
#
# ## A check that needs no paper
#
# Before its projection, truncation is linear in the data, so equation (19) gives its MISE exactly. Where the
# projection is idle, the simulation should be within two or three standard errors of that. Where it is active, the
# simulation may be lower. This tests the sampler, the coefficients and the ISE together.

# %%
if check := exact_truncation(study):
    run.table(check, "closed_form", digits=4)
else:
    print("Add 'truncation' to the rules to see this check.")

# %% [markdown]
# ## The verdict
#
# The published run had no seed, so no one can reproduce its digits. Both its numbers and ours are averages of random
# draws, and we can ask only whether they differ by more than chance. We call a value *replicated* when
#
# $$|\text{ours} - \text{published}| \le 3 \sqrt{\mathrm{se}^2 + \mathrm{sd}^2 / 1000} + 0.00005.$$
#
# Under the root are the Monte Carlo variances of our run and of the paper's 1,000 samples. The last term allows for the
# paper's rounding to four decimals.

# %%
if comparison.empty:
    print("This is not the paper's design, or has under 30 replications, so nothing is compared.")
else:
    run.table(comparison.drop(columns="cutoff"), "published", digits=4)
    print(f"{(comparison.verdict == 'replicated').sum()} of {len(comparison)} values replicate")

# %% [markdown]
# ## What Figure 2 rests on
#
# The rival needs a cutoff. Remark 5.1 chooses $n^{1/4}$, the right *order* for coefficients that fall like $j^{-2}$. An order leaves the
# constant open, and the study takes it to be 1. For coefficients $A j^{-2}$ the best is $(A^2 n)^{1/4}$ (exercise 1), and
# the design has $A = 2$. Equation (19) tells us what that would change, with no further simulation. The table has the MISE of our study's
# first rule, and then each cutoff with its exact MISE.

# %%
truth = p.design.target.truth(p.design.basis, 500)
rows = []
for result in first_rule(study):
    row = {"n": result.n, f"MISE of {result.rule}": result.mise}
    for name, constant in [("n^(1/4)", 1), ("(4n)^(1/4)", 4)]:
        m = int((constant * result.n) ** 0.25 + 1e-9)
        row |= {name: m, f"MISE at {name}": truth.linear_mise(result.n, m)}
    rows.append(row)
run.table(rows, "best_constant")

# %% [markdown]
# In the paper's design the ranking reverses at all four sizes. Is that one lucky cutoff? The figure tries them all. It divides the exact MISE of
# the first $m$ terms by the simulated MISE of our study's first rule, $f^\ast$ by default, so truncation wins below the dashed line. Dots mark $\lfloor n^{1/4} \rfloor$.
#
# The right panel does the same for $f^\ast$ on another member of the class, whose thirty coefficients $\pm 1.2 / 2^2, \pm 1.2 / 3^2, \dots$ are scattered at random over all 200 places.

# %%
scattered = run_study("random(reach=199)", replications=100, rules="paper", seed=p.seed)
studies = {f"target {study.design.target.name}": study, "a scattered target": scattered}
run.show(cutoffs_against_rule(studies), "every_cutoff")

for title, one in studies.items():
    cutoffs, ratios = cutoff_ratios(one)
    winners = cutoffs[ratios.max(axis=0) < 1]
    rule = one.design.rules[0].name
    print(f"{title}: cutoffs that beat rule {rule!r} at every n: {as_ranges(winners)}")
    print("  the best cutoff's ratio at each n:", ratios.min(axis=1).round(2))

# %% [markdown]
# In the paper's design **every cutoff from 14 to 85 beats $f^\ast$ at all four sample sizes**. (The computed range ends a little higher, at a place that moves with the seed.) Its large coefficients are
# out of order, but none is past $j = 15$, and 15 terms cost little variance. So Figure 2 shows that $f^\ast$ beats a cutoff that is a little too short.
#
# That is no mark against the paper's argument, and §5.3 itself puts the result down to the terms that the cutoff misses. A researcher does not know $A$ or $k$, and $f^\ast$ asks for neither: it is
# *adaptive*. And the right panel shows what the class was made for. There the large coefficients lie far out, and no cutoff wins, not even one chosen with the truth in hand.
#
# Nor can one density, at sample sizes that span a factor of four, show a minimax rate, which is about the worst case as $n$ grows. The
# [theory notebooks](theory/B_minimax.ipynb) take up the worst case, and our extensions try [other rivals](extensions/06_rules_and_kernels.ipynb) and
# [measure the rate](extensions/08_rates.ipynb).

# %% [markdown]
# ## Exercises
#
# The solutions continue from the cells above, with the default parameters. To run another study, edit the parameters at the top
# and run all cells, or use `make replicate ONLY=05 SET="rules=paper,universal,oracle cutoff=50,500"`.

# %% [markdown]
# **1. The constant in Remark 5.1 (derivation).** Let $\theta_j = A j^{-2}$ in their natural order, and let each term have variance $1/n$. Which cutoff minimises (19), and how fast does its MISE fall? Try it in the paper's design.
#
# <details>
# <summary>Solution</summary>
#
# The tail past $m$ is about $\int_m^\infty A^2 t^{-4} dt$, so the MISE is about $m / n + A^2 / (3 m^3)$. Its derivative $1/n - A^2 / m^4$ vanishes at
#
# $$m = (A^2 n)^{1/4}, \qquad \text{where the MISE is } \frac 4 3 \sqrt A \, n^{-3/4}.$$
#
# That is the minimax rate of Theorem 3.2 at $k = 2$, and Corollary 4.1 says that $f^\ast$ attains it up to a logarithm. With $A = 2$ the cutoff is $1.41\, n^{1/4}$.
#
# ```python
# from scipy.special import zeta  # zeta(4, m + 1) is the sum of j^-4 past m
#
# A, n, m = 2, 1e8, np.arange(1, 1000)
# mise = m / n + A**2 * zeta(4, m + 1)
# assert abs(m[mise.argmin()] - (A**2 * n) ** 0.25) < 1
# assert np.isclose(mise.min(), 4 / 3 * np.sqrt(A) * n**-0.75, rtol=0.01)
#
# rivals = ["paper", "truncation(c=1.41)"]
# assert all(run_study(replications=200, rules=rivals).compare(*rivals).better == rivals[1])
# ```
#
# </details>

# %% [markdown]
# **2. The cost of caution.** How much of the error of $f^\ast$ is due to the height of λ? Halve it with the rule `"paper(scale=0.5)"`, and compare both with the `"oracle"`, which knows the terms worth keeping.
#
# <details>
# <summary>Solution</summary>
#
# Most of it. Half the threshold is still 3.9 standard errors, which noise seldom reaches, and it cuts the MISE by more than half at every $n$. The oracle
# is better again. Appendix B.2 notes that halving λ leaves Theorem 4.1 standing, so this changes a constant and not the rate.
#
# ```python
# rules = ["paper", "paper(scale=0.5)", "oracle"]
# full, half, oracle = run_study(replications=200, rules=rules).summary().mise.to_numpy().reshape(3, 4)
# assert all(half < full / 2) and all(oracle < half)
# ```
#
# </details>

# %% [markdown]
# **3. A clump by hand.** At $n = 10{,}000$ the histogram of the ISE has two main clumps. Predict where they lie, from the design's coefficients alone.
#
# <details>
# <summary>Solution</summary>
#
# λ is near 0.082, so $\theta_2$, $\theta_3$ and $\theta_{11}$ are kept, and $\theta_{14} = 0.08$ is a toss-up. The five smaller ones are dropped, at a cost of 0.0067.
# Each kept term adds about $1/n$. That puts one clump at $0.0067 + 4/n = 0.0071$, and the other at $0.0067 + 0.08^2 + 3/n = 0.0134$.
#
# ```python
# dropped = np.sum((2 / np.arange(6, 11) ** 2) ** 2)
# results = run_study("paper", 10_000, rules="paper").results
#
# assert round(dropped, 4) == 0.0067
# assert abs(results.ise[results.terms == 5].mean() - 0.0071) < 0.0002
# assert abs(results.ise[results.terms == 4].mean() - 0.0134) < 0.0002
# ```
#
# </details>

# %% [markdown]
# [← The P-algorithm](04_p_algorithm.ipynb) · [The paper](https://arxiv.org/abs/2508.09278) · [Explore →](explore.ipynb)
