# %% [markdown]
# # 9. Regression
#
# [← Testing the rate](08_rates.ipynb) · [The paper](https://arxiv.org/abs/2508.09278) · [Uncertainty →](10_uncertainty.ipynb)
#
# *Our extension. Theorem 3.2(i) gives the minimax rate for regression, and §6 leaves the estimator to future work.*
#
# Let $Y = f(X) + \varepsilon$, with $f$ approximately sparse. **Does the paper's idea of a long series and a
# threshold carry over from densities?** It does, once we deal with the fact that $X$ need not be uniform.

# %%
from itertools import product

import numpy as np
import pandas as pd
from scipy.interpolate import make_smoothing_spline
from scipy.special import ndtri
from sklearn.linear_model import Lasso, LassoCV

from replication import estimate_regression, get_basis, get_target, read_columns
from replication.notebook import GUIDE, new_figure, start_extension
from replication.runs.extension_parameters import RAND_EXTRACT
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
# Selection alone is poor for a smooth $f$, whose many small coefficients all fall below the penalty. So the default rule, `adaptive`, goes on as in notebook 6.
# It averages posterior means over priors whose variance decays with $j$, both with and without the LASSO's terms set free, by marginal
# likelihood. It also adds a cubic trend, because cosines are flat at the ends. This second step treats the noise as homoskedastic, as a smoothing spline does.
#
# ## The rate
#
# Theorem 3.2(i) says that the best possible error falls like $n^{-3/4}$ when $k = 2$. We use a function on that envelope with shuffled
# coefficients, as in notebook 8, and measure the squared error under the design's own distribution, as the theorem does.

# %%
f = cosine.curve(polynomial_decay(2, 1.44, 2**14, p.seed))
designs = {"uniform": (1, 1), "Beta(2, 3)": (2, 3), "Beta(2, 5)": (2, 5)}
sizes, errors = np.geomspace(1e3, 1e6, 7).round().astype(int), []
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
    ax.plot(sizes, guide, label="slope 3/4", **GUIDE)
    ax.set_title(design)
run.show(figure, "regression_rate")

# %% [markdown]
# With the default parameters, both rules have about the slope of the theorem under the uniform design. Under a design that thins out at an end, neighbouring cosines
# are nearly collinear, and selection alone is less dependable: compare its two Beta panels. The `adaptive` rule keeps close to 3/4 in all three.

# %% [markdown]
# ## Beside a spline and a cross-validated LASSO
#
# The rivals are SciPy's smoothing spline, tuned by generalised cross-validation (GCV), and scikit-learn's `LassoCV` on the same 200 cosines. SciPy's search for the
# smoothing parameter depends on the units of $x$, and we give it the units in which it did best. It can still miss the optimum,
# so we also report the spline with the *best* parameter on a grid, chosen using the true function.

# %%
scattered = get_target("scattered_1")
functions = {
    "line": lambda x: 2 * x,
    "sine": lambda x: np.sin(2 * np.pi * x),
    "bump": lambda x: np.exp(-200 * (x - 0.4) ** 2),
    "log": lambda x: np.log(x + 0.05),
    "scattered": lambda x: 3 * scattered.pdf(x),
}


def squared_errors(f, shape):
    x = np.sort(rng.beta(*shape, p.regression_size))
    y = f(x) + 0.3 * rng.normal(size=len(x))
    new = rng.beta(*shape, 5000).clip(x[0], x[-1])
    lasso = LassoCV(max_iter=20_000).fit(cosine.evaluate(x, 200)[:, 1:], y)
    splines = [make_smoothing_spline(10 * x, y, lam=lam) for lam in [None, *np.logspace(-5, 5, 11)]]
    fits = {
        "adaptive": estimate_regression(x, y, (0, 1)).predict(new),
        "post_lasso": estimate_regression(x, y, (0, 1), rule="post_lasso").predict(new),
        "LassoCV": lasso.predict(cosine.evaluate(new, 200)[:, 1:]),
        "GCV spline": splines[0](10 * new),
    }
    best = min(np.mean((spline(10 * new) - f(new)) ** 2) for spline in splines)
    return {name: np.mean((g - f(new)) ** 2) for name, g in fits.items()} | {"best spline": best}


# %% [markdown]
# Each entry is a mean squared error divided by the GCV spline's. Below 1 is better.

# %%
rows = [
    {"function": name, "design": design, **squared_errors(f, designs[design])}
    for name, f in functions.items()
    for design in ["uniform", "Beta(2, 5)"]
    for _ in range(p.regression_replications)
]
means = pd.DataFrame(rows).groupby(["function", "design"], sort=False).mean()
ratios = means.div(means.pop("GCV spline"), axis=0)
run.table(ratios.round(3), "regression_contest", digits=4)

# %% [markdown]
# With the default parameters, `adaptive` matches or beats the spline on every smooth function but the bump, where it is a little behind. Selection alone is several times
# worse there, and so is `LassoCV`. On the scattered function all three series estimators do about equally well, and leave the spline far behind. GCV
# does very badly on it, so the fair comparison there is with the last column, which we still beat several times over.
#
# ## Medical spending over the life cycle
#
# For a real example we return to the RAND Health Insurance Experiment of notebook 7, whose data are in the public domain. We regress
# $\ln(1 + \text{spending})$ on age, using each person's first year so that no one is counted twice.

# %%
age, spending, year = read_columns(RAND_EXTRACT, ["xage", "meddol", "year"])
fit = estimate_regression(age[year == 1], np.log1p(spending[year == 1]))
print(fit.summary())
print("fit at ages 1, 10, 25 and 60:", fit.predict([1, 10, 25, 60]).round(2))

figure, ax = new_figure("", "", height=3)
fit.plot(ax, label="age", response="ln(1 + yearly medical spending)")
run.show(figure, "spending_by_age")

# %% [markdown]
# Spending is high in infancy, lowest in later childhood, and rises through adult life. Age explains little of the variation between
# people, and the curve is a description, not a causal effect. From a terminal, `minimax-series fit FILE --column X --response Y` does the same.
#
# ## Try changing this
#
# - Make the first example's design uniform. The sample means now find the right terms by themselves.
# - Add a step function to `functions`, and try `basis="haar"` on it.
# - Raise the noise from 0.3 to 1. Which estimators lose the scattered function first?

# %% [markdown]
# [← Testing the rate](08_rates.ipynb) · [The paper](https://arxiv.org/abs/2508.09278) · [Uncertainty →](10_uncertainty.ipynb)
