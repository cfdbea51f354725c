# %% [markdown]
# # 6. Better rules, and a contest with kernels
#
# [← The proof](../theory/C_the_proof.ipynb) · [The paper](https://arxiv.org/abs/2508.09278) · [Your own data →](07_your_data.ipynb)
#
# *Our extension. It builds on §4.2 (equation 28) and §4.3, and none of it is in the paper.*
#
# The paper's λ is built for a proof. **What does it cost at ordinary sample sizes, and can a series
# estimator beat the kernel estimators that people really use?**

# %%
import numpy as np
import pandas as pd
from kde_diffusion import kde1d
from scipy.special import softmax
from scipy.stats import gmean, norm

from replication import estimate_density, get_target, run_study, sample_estimates
from replication.notebook import GUIDE, TRUTH, new_figure, rule_style, start_extension
from replication.simulation.contest import contest
from replication.simulation.testbed import TEST_BED

# %% tags=["parameters"]
run, p = start_extension(
    contest_sizes=[50, 200, 500, 5000, 50000],
    contest_replications=10,
    mixtures=10,  # random densities from outside the test bed
    seed=20211213,
    out=None,  # a folder in which to save the figures and tables
)

# %%
run, p = run.with_papermill()  # takes any values given on the command line

# %% [markdown]
# ## What the paper's λ costs
#
# A coefficient is worth keeping when $\theta_j^2$ exceeds its variance, that is, when it is more than *one* standard
# error from zero. The `oracle` rule knows which those are. At $J = 200$ the paper's λ asks for nearly *eight*. In between
# are `moderate_deviation` and `bootstrap`, which bound the largest error with probability 0.95, and
# `universal`, which gives each coefficient its own $\sqrt{2 \ln J}$ standard errors. `soft` is the LASSO without the refit.
# Here is their MISE in the paper's own design.

# %%
names = ["soft", "paper", "moderate_deviation", "bootstrap", "universal", "adaptive", "oracle"]
summary = run_study(replications=200, rules=names, seed=p.seed).summary()
run.table(summary.pivot(index="rule", columns="n", values="mise").loc[names], "rules", digits=2)


# %% [markdown]
# The paper's rule has three to five times the error of `universal`. The rule called `adaptive` does better still.
#
# ## Deriving the adaptive rule
#
# A threshold treats all positions alike, and makes an all-or-nothing choice. But we know more than that. Early
# coefficients are *usually* larger, and a coefficient of two standard errors is *probably* part signal.
# Bayes' rule is the way to use such knowledge, and the posterior mean is what minimises squared error.
#
# **One coefficient.** Treat $\hat\theta_j$ as normal around $\theta_j$, with variance $s_j^2 = \hat v_j / n$. If
# a priori $\theta_j \sim N(0, \tau_j^2)$, then
#
# $$E[\theta_j \mid \hat\theta_j] = \frac{\tau_j^2}{\tau_j^2 + s_j^2} \, \hat\theta_j.$$
#
# We keep the share of the coefficient that is signal. A *profile* $\tau_j^2$ that falls with $j$ gives smooth shrinkage. So
# does a Gaussian kernel with bandwidth $h$, which multiplies the cosine coefficients by $e^{-(\pi (j - 1) h)^2 / 2}$.
#
# **Approximate sparsity.** The paper's insight is that a large coefficient may be out of order. So we let
# the prior be a mixture: the profile most of the time, and with a small chance $\varepsilon$ a wide *slab*. The
# posterior mean weights the two shrinkages by how well each explains $\hat\theta_j$.

# %%
def shrink(theta_hat, noise, profile, epsilon=0.01, slab=0.01):
    """The posterior means, and the log marginal likelihood of this prior."""
    in_order = (1 - epsilon) * norm.pdf(theta_hat, scale=np.sqrt(profile + noise))
    out_of_order = epsilon * norm.pdf(theta_hat, scale=np.sqrt(slab + noise))
    share = in_order * profile / (profile + noise) + out_of_order * slab / (slab + noise)
    return theta_hat * share / (in_order + out_of_order), np.log(in_order + out_of_order).sum()


# %% [markdown]
# Where the profile is large, the rule shrinks gently. Where it has died out, the rule acts as a smooth threshold.

# %%
z, s = np.linspace(0, 10, 201), 0.01
figure, ax = new_figure("sample coefficient, in standard errors", "estimate, in standard errors")
ax.plot(z, shrink(s * z, s**2, 4 * s**2)[0] / s, "--", label="early term: τ = 2s")
ax.plot(z, shrink(s * z, s**2, 0)[0] / s, color="C2", label="late term: τ = 0")
ax.plot(z, z * (z >= 7.886), ":", color="C1", label="the paper's λ at J = 200")
run.show(figure, "shrinkage")


# %% [markdown]
# **Which profile?** The same formula tells us. The denominator of Bayes' rule, multiplied over $j$, is the
# probability of the data under a prior: its marginal likelihood. So we take a grid of profiles, and average their
# posterior means with those probabilities as weights. Nothing is left to tune, and the cutoff takes care of itself,
# since the estimate ends where the profile does.

# %%
def plain_adaptive(estimates):
    j = np.arange(1, estimates.cutoff)
    theta_hat, noise = estimates.theta[1:], estimates.standard_error[1:] ** 2
    profiles = [0.3 * np.exp(-((j / tau) ** a)) for tau in np.geomspace(1, 60, 12) for a in (1, 2)]
    means, evidence = zip(*(shrink(theta_hat, noise, pr) for pr in profiles), strict=True)
    return np.append(1, softmax(evidence) @ means)


rules = ["universal", plain_adaptive, "adaptive"]
cases = ["claw", "scattered_1", "bimodal", "exponential"]
studies = {case: run_study(case, 5000, 40, rules=rules, seed=p.seed).summary() for case in cases}
mise = pd.DataFrame({case: table.set_index("rule").mise for case, table in studies.items()})
run.table(mise, "plain_adaptive")

# %% [markdown]
# These few lines are the whole idea. The library's `adaptive` uses the same formula with a richer prior, and the last two
# columns show what each addition is for.
#
# - A coefficient may be exactly **zero**, and the mixture's shares are averaged over too. This suits densities with gaps in
#   their series. A density that is symmetric about the middle of its support, like `bimodal`, is the extreme case.
# - The profile may have a **mean** $b / j^2$. Cosines are flat at 0 and 1, so a density with a slope there has coefficients
#   of just that form (§4.3). One number $b$ for the even terms and one for the odd then stand in for a long tail, as in `exponential`.
#
# It also adds power-law profiles and a slab of several widths. Like the version above, it ignores the correlation between coefficients.
#
# ## The contest
#
# The main rival is the diffusion estimator of Botev, Grotowski and Kroese (2010), from the package kde-diffusion.
# We add a Gaussian kernel with Scott's bandwidth, reflected at the ends. Every estimator is told the support.
# When the diffusion estimator's bandwidth search fails, we count the failure and give it Scott's estimate.

# %%
failures = []


def scott(x):
    h = x.std() * len(x) ** -0.2
    estimates = sample_estimates(x, 1024)
    damped = estimates.theta * np.exp(-((np.pi * np.arange(1024) * h) ** 2) / 2)
    return estimates.basis.curve(damped)


def diffusion(x):
    try:
        with np.errstate(all="ignore"):
            density, left_edges, _ = kde1d(x, 1024, limits=(0, 1))
    except ValueError:
        failures.append(len(x))
        return scott(x)
    return lambda t: np.interp(t, left_edges + 0.5 / 1024, density)


def series(rule):
    return lambda x: estimate_density(x, support=(0, 1), rule=rule).pdf


estimators = {"diffusion": diffusion, "Scott": scott}
estimators |= {rule: series(rule) for rule in ["paper", "universal", "adaptive"]}

# %% [markdown]
# The test bed has 23 densities: the 15 normal mixtures of Marron and Wand (1992), the paper's design, two *scattered* members of
# the paper's class, and five shapes with edges, a jump or a long tail. We chose the adaptive prior while looking at
# this bed, so we also draw random normal mixtures that played no part in that choice.
#
# Each entry below is an MISE divided by the diffusion estimator's, as a geometric mean over densities. Below 1 is better.

# %%
bed = list(TEST_BED)
fresh = [f"mixture(seed={1000 + i})" for i in range(p.mixtures)]
mise = contest(estimators, bed + fresh, p.contest_sizes, p.contest_replications, p.seed)
ratios = mise.div(mise.diffusion, axis=0).drop(columns="diffusion")
run.save(mise, "contest")

groups = {"bed": bed, "bed, not scattered": [t for t in bed if "scattered" not in t]}
groups["fresh mixtures"] = fresh
by_size = {name: ratios.loc[group].groupby("n").agg(gmean) for name, group in groups.items()}
run.table(pd.concat(by_size, names=["densities"]).round(2), "contest_by_size")
print(f"the diffusion estimator failed on {len(failures)} of {len(mise) * p.contest_replications}")

# %% [markdown]
# The headline figures pool the sizes from 500 up.

# %%
large = ratios.query("n >= 500") if max(p.contest_sizes) >= 500 else ratios
headline = pd.DataFrame({name: large.loc[group].agg(gmean) for name, group in groups.items()})
headline["worst cell of the bed"] = large.loc[bed].max()
run.table(headline.rename_axis("estimator").round(2), "contest_headline")

# %% [markdown]
# The figure has a row for each density, at the largest $n$. Points left of the line beat the diffusion estimator.

# %%
last = ratios.loc[bed].xs(max(p.contest_sizes), level="n").sort_values("adaptive")
figure, ax = new_figure("MISE ÷ the diffusion estimator's", "", height=5)
for rule in ["paper", "universal", "adaptive"]:
    ax.plot(last[rule], last.index.str.replace("_", " "), linestyle="", **rule_style(rule))
ax.axvline(1, **GUIDE)
ax.set_xscale("log")
ax.grid(axis="y", linewidth=0.3)
run.show(figure, "contest")

# %% [markdown]
# ## Where we lose
#
# These are the adaptive rule's worst cells, over all densities and sizes.

# %%
print(f"adaptive loses in {(ratios.adaptive > 1).sum()} of {len(ratios)} cells")
run.table(ratios[["adaptive"]].nlargest(8, "adaptive").round(2), "losses")

# %% [markdown]
# With few replications a single cell is noisy, above all at small $n$, so raise `contest_replications` before reading much into one.
# The pattern is steadier. We gain little at $n = 50$, where there is hardly a profile to learn, and little on densities
# with jumps or with features of very different widths, because a cosine series smooths equally everywhere.
#
# Two things flatter us on the bed. Eight of its densities are symmetric about the middle of the support, which zeroes half
# of their coefficients. And on the scattered ones the diffusion estimator often fails or smooths everything
# away. The fresh mixtures have neither feature, so **they are the fairer guide to everyday data**.
# Here is one sample from a win, and one from a near draw.

# %%
x = np.linspace(0, 1, 2000)
figure, axes = new_figure("x", "density", rows=2, height=4.4)
for ax, name in zip(axes, ["scattered_1", "smooth_comb"], strict=True):
    f = get_target(name)
    sample = f.sample(5000, p.seed)
    ax.plot(x, f.pdf(x), label="target", **TRUTH)
    for label, color, line in [("adaptive", "C2", "-"), ("diffusion", "C1", "--")]:
        pdf = estimators[label](sample)
        ax.plot(x, pdf(x), line, color=color, linewidth=1, label=label)
        print(f"{name:<12} {label:<10} ISE {f.ise(pdf):.4f}")
    ax.set_title(f"{name.replace('_', ' ')}, n = 5,000")
run.show(figure, "win_and_draw")

# %% [markdown]
# The paper's rule is therefore the one to replicate, and `adaptive` the one to use. It is the default of
# `estimate_density`. We have no theorem for it; notebook 8 measures its rate.
#
# ## Try changing this
#
# - Set `epsilon=1e-12` in `shrink`. Which of the four densities needed the slab?
# - Add your favourite estimator to `estimators`: any function from a sample to a pdf will do.
# - Change `1000` in `fresh`, to draw mixtures that nobody has seen.

# %% [markdown]
# [← The proof](../theory/C_the_proof.ipynb) · [The paper](https://arxiv.org/abs/2508.09278) · [Your own data →](07_your_data.ipynb)
