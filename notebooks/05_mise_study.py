# %% [markdown]
# # 5. The Monte Carlo study
#
# [← The P-algorithm](04_p_algorithm.ipynb) · [The paper](https://arxiv.org/abs/2508.09278) · [Explore →](explore.ipynb)
#
# *Beside the paper: §5.2 (equations 31 and 32), §5.3 and Figure 2.*
#
# The paper reports that its estimator $f^\ast$ has a lower MISE than the truncated series $\check f$ at four
# sample sizes. **Do its eight numbers replicate, and what drives them?**

# %%
from math import isqrt

import numpy as np
import pandas as pd

from replication import estimate_density, run_study
from replication.exhibits.study_plots import ise_histograms, mise_against_n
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
    workers=None,  # all cores
    scheduler=None,  # or the address of a Dask cluster
    checkpoint=None,  # or a file, so that a long study can resume
    out=None,  # a folder in which to save the figures and tables
)

# %%
run, p = run.with_papermill()  # takes any values given on the command line
f, series = p.design.target, p.design.basis
print(f"target {f.name}, {series.name} basis, {p.replications:,} replications")

# %% [markdown]
# ## One replication
#
# A replication draws a sample, fits the estimator, and records the integrated squared error
# $\mathrm{ISE} = \int (f^\ast - f)^2$. The paper integrates numerically. But when the selected series is
# already nonnegative, Parseval's identity gives the integral exactly:
#
# $$\mathrm{ISE} = \sum_{j \le J} (\tilde\theta_j - \theta_j)^2 + \sum_{j > J} \theta_j^2.$$
#
# Otherwise the projection moves the estimate, the true ISE is smaller than this sum, and we do have to integrate.

# %%
n, J = p.example_size, p.example_cutoff
fit = estimate_density(f.sample(n, p.seed), support=(0, 1), basis=series, rule="paper", cutoff=J)
truth = f.truth(series, J)

print(f"by Parseval:    {np.sum((fit.coefficients - truth.theta) ** 2) + truth.tail:.7f}")
print(f"by integration: {f.ise(fit.pdf):.7f}  (projection's shift: {fit.shift:.4f})")

# %% [markdown]
# ## The study
#
# `run_study` repeats this $B$ times at each sample size, with every rule applied to the same samples. It estimates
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
# Here is the distribution of the ISE for the first rule, at its first cutoff.

# %%
first = summary[summary.rule == summary.rule[0]].drop_duplicates("n")
run.show(ise_histograms(study.results.merge(first[["rule", "n", "cutoff"]])), "sim_ISE")

# %% [markdown]
# Under hard thresholding a coefficient near λ is kept in some samples and dropped in others. Kept, it costs its
# sampling error, of order $1/n$. Dropped, it costs all of $\theta_j^2$. When only a few coefficients are borderline, as in
# the paper's design, the histogram has one clump for each outcome, and the gaps between clumps are those $\theta_j^2$.
# The next table finds the true coefficient that is nearest to λ at each $n$.

# %%
rows = []
for cell in first.dropna(subset="threshold").itertuples():
    size = np.abs(f.truth(series, cell.cutoff).theta)
    nearest = 1 + np.abs(size[1:] - cell.threshold).round(9).argmin()
    rows.append([cell.n, cell.threshold, nearest + 1, size[nearest].round(9)])
borderline = pd.DataFrame(rows, columns=["n", "mean lambda", "nearest j", "its size"])

if borderline.empty:
    print("This rule has no single threshold.")
else:
    run.table(borderline.assign(squared=borderline["its size"] ** 2), "borderline")

# %% [markdown]
# ## Figure 2
#
# The bars are two Monte Carlo standard errors either side of the MISE, and may be smaller than the markers.
# The bands cover the 5% to 95% range of the ISE. Bars show how well we know the mean, and bands show how
# differently a single sample can turn out. Rings, drawn only for the paper's own design, are the published values.

# %%
comparison = compare_with_published(study)
run.show(mise_against_n(summary, comparison), "sim_MISE")

# %% [markdown]
# In the paper's design, $f^\ast$ improves steadily, as λ falls past one coefficient after another. The MISE of $\check f$ is
# nearly all bias, so it moves in steps. It drops between 10,000 and 15,000 because $\lfloor n^{1/4} \rfloor$ reaches 11,
# and takes in the large $\theta_{11}$. The bands overlap in places: $f^\ast$ wins on average, and not in every sample.
#
# ## A check that needs no paper
#
# Before its projection $\check f$ is linear in the data, so equation (19) gives its MISE exactly. Where the
# projection is idle, the simulation should be within two or three standard errors of that. Where it is active, the
# simulation may be lower. This tests the sampler, the coefficients and the ISE together.

# %%
check = summary.query("rule == 'truncation'")[["n", "cutoff", "projected", "mise", "se"]]
terms = [min(isqrt(isqrt(row.n)), row.cutoff) for row in check.itertuples()]
check["exact"] = [f.truth(series, m).linear_mise(n, m) for n, m in zip(check.n, terms, strict=True)]
check["gap in se"] = ((check.mise - check.exact) / check.se).round(1)

if check.empty:
    print("Add 'truncation' to the rules to see this check.")
else:
    run.table(check, "closed_form", digits=4)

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
# It is worth being clear about what such a match shows. The paper's design is one density, built so that
# truncation misses large terms. Its four sample sizes span only a factor of four, which is too little to measure a rate.
# Our extensions take up both points: notebook 6 tries other densities and rivals, and notebook 8 measures the rate.
#
# ## Try changing this
#
# - Add `"universal"` and `"oracle"` to `rules`. How much of the error of $f^\ast$ is due to its cautious λ?
# - Set `cutoff = [50, 100, 200, 500]`. How much does a longer series cost?
# - Set `target = "beta(2, 5)"`, whose coefficients come in their natural order. Which estimator wins now?

# %% [markdown]
# [← The P-algorithm](04_p_algorithm.ipynb) · [The paper](https://arxiv.org/abs/2508.09278) · [Explore →](explore.ipynb)
