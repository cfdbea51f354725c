# %% [markdown]
# # 9. Regression
#
# [← Testing the rate](08_rates.ipynb) · [The paper](https://arxiv.org/abs/2508.09278) · [Uncertainty →](10_uncertainty.ipynb)
#
# *Our extension. Theorem 3.2(i) gives the minimax rate for regression, and §6 leaves the estimator to future work.*
#
# Let $Y = f(X) + \varepsilon$, with $f$ approximately sparse. **Does the paper's idea of a long series and a
# threshold carry over from densities?** It does, once we deal with two facts: $X$ need not be uniform, and the
# noise in economic data is never even. We end with an Engel curve and with medical spending over the life cycle.

# %%
from functools import cache, partial
from itertools import product

import numpy as np
import pandas as pd
from scipy.interpolate import make_smoothing_spline
from scipy.special import ndtri
from sklearn.linear_model import Lasso

from replication import estimate_regression, get_basis, get_target
from replication.notebook import GUIDE, new_figure, start_extension
from replication.runs.extension_parameters import ENGEL, RAND_EXTRACT
from replication.simulation.rates import log_log_slope, polynomial_decay

# %% tags=["parameters"]
run, p = start_extension(
    regression_size=1000,
    regression_replications=5,
    seed=20211213,
    out=None,  # a folder in which to save the figures and tables
)

# %%
run, p = run.with_papermill()  # takes any values given on the command line
rng, cosine = np.random.default_rng(p.seed), get_basis("cosine")

# %% [markdown]
# ## Why thresholding alone fails
#
# If $X$ is uniform, then $E[Y \phi_j(X)] = \theta_j$, and notebook 3 applies as it stands. Otherwise
#
# $$E[Y \phi_j(X)] = \sum_i G_{ji} \theta_i, \qquad G_{ji} = E[\phi_j(X) \phi_i(X)],$$
#
# and the Gram matrix $G$ is not the identity. Each sample mean mixes many coefficients, and no amount of data
# undoes that. Take an $f$ with three waves, $X$ from Beta(2, 3), and noise that grows with $x$.

# %%
n, J = 5000, 60
theta = np.zeros(J)
theta[[0, 3, 20, 45]] = 1, 0.6, -0.4, 0.3

X = rng.beta(2, 3, n)
phi = cosine.evaluate(X, J)
Y = phi @ theta + (0.2 + X) * rng.normal(size=n)
print("true terms:              j =", *np.flatnonzero(theta) + 1)
print("sample means above 0.1:  j =", *np.flatnonzero(np.abs(Y @ phi / n) > 0.1) + 1)

# %% [markdown]
# ## The LASSO, with a penalty from the data
#
# So we go back to the problem that thresholding solved, and solve it with $G$ in place:
#
# $$\min_b \; \frac{1}{2n} \sum_{i=1}^n \left( Y_i - \sum_j b_j \phi_j(X_i) \right)^2 + \sum_{j \ge 2} \lambda_j \lvert b_j \rvert.$$
#
# The logic of notebook 3 sets the penalty. It must exceed the noise in every term's score, which is the mean of $\phi_j(X) \varepsilon$. That is a
# self-normalised sum again, and following Belloni, Chen, Chernozhukov and Hansen (2012) we take
#
# $$\lambda_j = 1.1 \; \Phi^{-1} \left( 1 - \frac{\gamma}{2J} \right) \sqrt{\frac{1}{n^2} \sum_i \tilde\phi_j(X_i)^2 \hat\varepsilon_i^2}, \qquad \gamma = \frac{0.1}{\ln n},$$
#
# where $\tilde\phi_j$ is $\phi_j$ less its sample mean. The root is White's standard error, so heteroskedasticity is allowed for. It needs
# residuals, so we start from $Y - \bar Y$, select, refit by least squares, and repeat.

# %%
centred, residuals = (phi - phi.mean(axis=0))[:, 1:], Y - Y.mean()
level = -1.1 * ndtri(0.1 / np.log(n) / (2 * J))
for _ in range(8):
    loadings = np.sqrt(np.mean((centred * residuals[:, None]) ** 2, axis=0))
    lasso = Lasso(level / np.sqrt(n), tol=1e-8).fit(centred / loadings, Y)
    selected = np.append(0, np.flatnonzero(lasso.coef_) + 1)
    refit = np.linalg.lstsq(phi[:, selected], Y)[0]
    residuals = Y - phi[:, selected] @ refit

fit = estimate_regression(X, Y, support=(0, 1), rule="post_lasso", cutoff=J)
assert np.allclose(fit.coefficients[selected], refit)
print("selected: j =", *selected + 1)
print("refitted:    ", refit.round(2))

# %% [markdown]
# The library gets the same answer without the $n \times J$ matrix. Since $2 \cos a \cos b = \cos(a - b) + \cos(a + b)$, every entry of $G$ is
# a sum of two of the first $2J$ cosine moments of $X$, and those take one pass over the data.
#
# ## From selecting to shrinking
#
# Selection alone is poor for a smooth $f$, whose many small coefficients all fall below the penalty. So the default rule, `adaptive`, goes on as in
# [notebook 6](06_rules_and_kernels.ipynb). It gives term $j$ a normal prior of variance $(\tau / j)^q \, \sigma^2 / n$, so that terms well before the
# $\tau$-th are kept and those well after it are not. The estimate is then a ridge regression:
#
# $$\hat\theta = (G + V^{-1})^{-1} \, \frac 1 n \sum_i \phi(X_i) Y_i, \qquad V = \mathrm{diag} \, (\tau / j)^q.$$
#
# The marginal likelihood weighs each $\tau$, and $q = 4$ against $q = 8$. It also decides whether to set the LASSO's terms free, which pays when large
# terms are out of order. A cubic stands beside the cosines, because they are all flat at the ends.
#
# ## Noise that fans out
#
# That likelihood takes the noise to be the same everywhere. But the rich vary more than the poor, in spending, wealth and nearly all else. The noise is then
# largest just where the rows are fewest, and a smoother takes it for detail. Here the truth is the line $f(x) = x$, and the noise is $0.3x$ times a normal draw.

# %%
x = rng.lognormal(0, 0.6, 10_000)
y = x * (1 + 0.3 * rng.normal(size=len(x)))
u = (x - x.min()) / np.ptp(x)
terms, order = (
    np.column_stack([u, cosine.evaluate(u, J)]),
    np.append([0.001, 0.001], np.arange(1, J)),
)


def ridge(weights, tau):
    """Fitted values, and the log marginal likelihood. The line and the constant have tiny orders, so are free."""
    gram, moments = terms.T * weights @ terms, terms.T @ (weights * y)
    precision = len(x) * (order / tau) ** 4
    beta = np.linalg.solve(gram + np.diag(precision), moments)
    volume = np.linalg.slogdet(gram + np.diag(precision))[1] - np.log(precision[2:]).sum()
    return terms @ beta, -(volume + len(x) * np.log(weights @ y**2 - beta @ moments)) / 2


def most_likely(weights):
    return max(
        (ridge(weights / weights.mean(), tau) for tau in 2 ** np.arange(-2, 8, 0.5)),
        key=lambda fit: fit[1],
    )[0]


# %% [markdown]
# The cure is as old as generalised least squares: weight each row by one over its variance. Weights that depend on $x$ alone leave the target as it was, the
# conditional mean. The library estimates them from the residuals, as a smooth function of the rank of $x$ with three parameters.
# In the figure, both weighted fits lie on the true line.

# %%
curves = {
    "even weights": most_likely(np.ones(len(x))),
    "weights 1 / x²": most_likely(x**-2),
    "estimate_regression": estimate_regression(x, y).predict(x),
}
figure, ax = new_figure("x", "y", height=3)
ax.plot(x, y, ".", color="0.8", markersize=2, rasterized=True)
for (name, curve), style in zip(curves.items(), ["C1-", "C0-", "k:"], strict=True):
    ax.plot(np.sort(x), curve[x.argsort()], style, label=name)
    print(f"{name:<20} mean squared error {np.mean((curve - x) ** 2):.1e}")
run.show(figure, "fanning_noise")

# %% [markdown]
# Three more precautions serve real data. Each keeps the fit from showing detail that the rows cannot support.
#
# - **Heavy tails.** A residual is cut off so far out that at most $2 \ln n$ rows are touched. What is cut goes to the constant, so the fit still estimates a mean,
#   and its fitted values average to $\bar Y$.
# - **Lattices.** On $m$ equally spaced values, such as years of experience, every cosine past the $m$-th repeats an earlier one. The series stops there.
# - **Gaps.** Where no row holds it down, a series can swing anywhere. The fit crosses a gap in a straight line, and the plot shades it.
#
# ## The rate
#
# Theorem 3.2(i) says that the best possible error falls like $n^{-3/4}$ when $k = 2$. We use a function on that envelope with shuffled
# coefficients of random signs, as in notebook 8, and measure the squared error under the design's own distribution, as the theorem does.

# %%
f = cosine.curve(polynomial_decay(2, 1.44, 2**14, p.seed, sign_seed=p.seed))
designs = {"uniform": (1, 1), "Beta(2, 3)": (2, 3), "Beta(2, 5)": (2, 5)}
sizes, errors = np.geomspace(1e3, 1e5, 5).round().astype(int), []
for (design, shape), size, _ in product(designs.items(), sizes, range(p.regression_replications)):
    x, new = rng.beta(*shape, size), rng.beta(*shape, 10_000)
    y = f(x) + 0.5 * rng.normal(size=size)
    for rule in ["post_lasso", "adaptive"]:
        fit = estimate_regression(x, y, support=(0, 1), rule=rule)
        errors.append([design, rule, size, np.mean((fit.predict(new) - f(new)) ** 2)])
errors = pd.DataFrame(errors, columns=["design", "rule", "n", "mse"])
mse = errors.pivot_table("mse", "n", ["design", "rule"], sort=False)
run.table(mse.T.loc[:, sizes[::2]], "regression_rate", digits=2)

# %%
figure, axes = new_figure("n", "mean squared error", columns=3, height=2.8, sharey=True)
for ax, design in zip(axes, designs, strict=True):
    for rule, style in [("post_lasso", "C1o-"), ("adaptive", "C2D-")]:
        ax.loglog(mse[design, rule], style, label=rule)
        slope, error = log_log_slope(1 / sizes, mse[design, rule])
        print(f"{design:<11} {rule:<11} slope {slope:.2f} ± {error:.2f}")
    guide = mse[design, "adaptive"].iloc[-1] / 2 * (sizes / sizes[-1]) ** -0.75
    ax.plot(sizes, guide, label="slope −3/4", **GUIDE)
    ax.set_title(design)
run.show(figure, "regression_rate")

# %% [markdown]
# With the default parameters, the slopes lie near the theorem's. Its proof needs a basis that is orthonormal under the design, and cosines are so only
# under the uniform one. The two Beta panels are therefore evidence, and not an instance of the theorem.
#
# ## Beside a smoothing spline
#
# The rival is SciPy's cubic smoothing spline. To give it every chance, we choose its smoothing parameter in each sample *using the true function*, which no
# real method can do. There are two settings: uniform $X$ with even noise, and $X$ from Beta(2, 5) with noise that grows towards its thin tail.
# $X$ is recorded to three decimals, because the spline's equations lose every digit when two knots all but coincide.

# %%
scattered = get_target("scattered_1")
functions = {
    "line": lambda x: 2 * x,
    "sine": lambda x: np.sin(2 * np.pi * x),
    "bump": lambda x: np.exp(-200 * (x - 0.4) ** 2),
    "log": lambda x: np.log(x + 0.05),
    "scattered": lambda x: 3 * scattered.pdf(x),
}
settings = {"even": ((1, 1), lambda x: 0.3), "fanning": ((2, 5), lambda x: 0.02 + x)}


def squared_errors(f, shape, noise):
    x = rng.beta(*shape, p.regression_size).round(3)
    y = f(x) + noise(x) * rng.normal(size=len(x))
    fits = {
        rule: estimate_regression(x, y, (0, 1), rule=rule).predict(x)
        for rule in ["adaptive", "post_lasso"]
    }
    knots, knot, counts = np.unique(x, return_inverse=True, return_counts=True)
    spline = partial(make_smoothing_spline, knots, np.bincount(knot, y) / counts, counts)
    spline_error = cache(lambda power: np.mean((spline(lam=10.0**power)(x) - f(x)) ** 2))
    near = min(range(-8, 2, 2), key=spline_error)
    best = min(map(spline_error, near + np.arange(-1, 1.1, 0.5)))
    return {rule: np.mean((fitted - f(x)) ** 2) for rule, fitted in fits.items()} | {"spline": best}


# %% [markdown]
# Each entry is a mean squared error divided by that of the best spline. Below 1 is better.

# %%
rows = [
    {"function": name, "noise": setting, **squared_errors(f, *settings[setting])}
    for (name, f), setting, _ in product(
        functions.items(), settings, range(p.regression_replications)
    )
]
means = pd.DataFrame(rows).groupby(["function", "noise"], sort=False).mean()
run.table(means.div(means.pop("spline"), axis=0), "regression_contest", digits=2)

# %% [markdown]
# With the default parameters, `adaptive` is not far behind this spline under even noise, although it does not know the truth, and is mostly ahead when the noise fans out.
# Each entry rests on only a few samples, and can move by half or more with the seed.
# Selection alone is often several times worse. On the scattered function both rules leave every spline far behind, which is the paper's point. [The manual](../../docs/regression.md) compares
# the default with R's mgcv on real pairs.
#
# ## Engel's curve
#
# In 1857 Ernst Engel studied the budgets of Belgian working-class households, and found that the share spent on food falls as income rises. His law says that the
# *elasticity* $x f'(x) / f(x)$ is below 1. These 235 budgets, which are in the public domain, fan out as our example did, and the richest household stands far from the rest.
#
# The band is built as in [the next notebook](10_uncertainty.ipynb). It is meant to hold the whole true curve in 95% of samples.

# %%
engel = pd.read_csv(ENGEL)
fit = estimate_regression(engel.income, engel.foodexp)
figure, ax = new_figure("", "", height=3)
fit.plot(ax, label="income (francs a year)", response="spending on food")
run.show(figure, "engel_curve")

# %% [markdown]
# `slope` gives the derivative, here the part of one more franc that goes to food. We add its 95% interval at each income.

# %%
incomes = np.array([500, 750, 1000, 1500, 2000])
table = fit.band(incomes, uniform=False, slope=True).set_axis(
    ["income", "slope", "lower", "upper"], axis=1
)
table["food's share"] = fit.predict(incomes) / incomes
table["elasticity"] = fit.slope(incomes) / table["food's share"]
run.table(table, "engel_slopes", digits=2)

# %% [markdown]
# The share falls and the estimated elasticity is below 1 at every income, as Engel said. The intervals are less sure: at several incomes the slope's upper limit passes food's share.
#
# ## Medical spending over the life cycle
#
# We return to the RAND Health Insurance Experiment of [notebook 7](07_your_data.ipynb), and regress $\ln(1 + \text{spending})$ on age. A person has up to five rows,
# and they are not independent, so we pass `clusters`. The year of the study enters as a categorical control. Controls are linear and are not shrunk,
# and the curve is reported at their means.

# %%
rand = pd.read_csv(RAND_EXTRACT, dtype={"year": "category"})
age, spending, year = rand.xage, np.log1p(rand.meddol), rand[["year"]]
fit = estimate_regression(age, spending, controls=year, clusters=rand.zper)
print(fit.summary())

figure, ax = new_figure("", "", height=3)
fit.plot(ax, label="age", response="ln(1 + spending)")
run.show(figure, "spending_by_age")

# %% [markdown]
# The summary lists the LASSO's terms, with the constant as term 0. The curve also holds the others, shrunk.
# Spending is high in infancy, lowest in later childhood, and rises through adult life. Age explains little of the variation between
# people, and the curve is a description, not a causal effect. What would we have claimed, had we taken the rows for independent?

# %%
ages = [1, 10, 25, 40, 60]
bands = {
    "clustered": fit.band(ages),
    "independent": estimate_regression(age, spending, controls=year).band(ages),
}
widths = {f"width, {name}": band.upper - band.lower for name, band in bands.items()}
run.table({"age": ages, "fit": fit.predict(ages)} | widths, "spending_bands", digits=2)

# %% [markdown]
# We would have claimed a narrower band than the data allow. From a terminal, `minimax-series fit FILE --column X --response Y` fits the same model, and [notebook 11](11_many_regressors.ipynb)
# takes it to many regressors.
#
# ## Exercises

# %% [markdown]
# **1. A uniform design.** Make the first example's $X$ uniform. Do the sample means now find the right terms by themselves?
#
# <details>
# <summary>Solution</summary>
#
# Yes. $G$ is now close to the identity, so each mean estimates one coefficient.
#
# ```python
# phi = cosine.evaluate(X := rng.random(n), J)
# Y = phi @ theta + (0.2 + X) * rng.normal(size=n)
# assert list(np.flatnonzero(np.abs(Y @ phi / n) > 0.1)) == list(np.flatnonzero(theta))
# ```
#
# </details>

# %% [markdown]
# **2. Aliases.** On the whole numbers from 0 to 40, which early cosine does $\phi_j$ repeat, if it makes 158 half-waves over that range?
#
# <details>
# <summary>Solution</summary>
#
# At $x = i / 40$, adding 80 half-waves adds $2 \pi i$ to the angle, and the cosine is even. So 158 repeats $|158 - 160| = 2$.
# No data on that lattice can choose between them, and the library does not offer the later one.
#
# ```python
# phi = cosine.evaluate(np.arange(41) / 40, 159)
# assert np.allclose(phi[:, 158], phi[:, 2])
# x = rng.integers(0, 41, 2000)
# assert estimate_regression(x, (x - 20) ** 2 + rng.normal(size=2000), rule="post_lasso").selected.max() <= 40
# ```
#
# </details>

# %% [markdown]
# **3. A step.** Fit a jump at $x = 1/4$ with cosines, and with `basis="haar"`. Which wins, and why?
#
# <details>
# <summary>Solution</summary>
#
# The step is two Haar functions, but its cosine coefficients fall only like $1/j$. Sparsity belongs to a function and a basis together.
#
# ```python
# x = rng.random(2000)
# y = (x > 0.25) + 0.3 * rng.normal(size=2000)
# fits = [estimate_regression(x, y, (0, 1), basis=basis) for basis in ("haar", "cosine")]
# haar, waves = (np.mean((fit.predict(x) - (x > 0.25)) ** 2) for fit in fits)
# assert haar < waves / 3
# ```
#
# </details>

# %% [markdown]
# [← Testing the rate](08_rates.ipynb) · [The paper](https://arxiv.org/abs/2508.09278) · [Uncertainty →](10_uncertainty.ipynb)
