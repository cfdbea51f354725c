# %% [markdown]
# # 1. The target density
#
# [← Start here](00_start_here.ipynb) · [The paper](https://arxiv.org/abs/2508.09278) · [Drawing samples →](02_sampler.ipynb)
#
# *Beside the paper: §2 (Definition 2.1), the start of §4.1 (equations 18 and 19) and §5.1 (equation 30).*
#
# A series estimator writes an unknown density as a sum of known functions, and estimates the first
# few weights. **How many should it keep, and what if the important ones are not the first?**
# This notebook sets up that question, and builds the density on which the paper tries its answer.
#
# The paper counts terms from $j = 1$, and Python counts from 0. Formulas and figures follow the paper,
# so $\theta_j$ is `theta[j - 1]`.

# %%
import numpy as np

from replication.notebook import GUIDE, TRUTH, new_figure, start

# %% tags=["parameters"]
run, p = start(
    target="paper",
    basis="cosine",
    sample_sizes=[5000, 10000, 15000, 20000],
    cutoff=200,
    out=None,  # a folder in which to save the figures and tables
)

# %%
run, p = run.with_papermill()  # takes any values given on the command line
f, Phi = p.design.target, p.design.basis
n, J = min(p.sample_sizes), p.example_cutoff
print(f"target {f.name}, {Phi.name} basis, n = {n:,}, J = {J}")

# %% [markdown]
# ## A density is a list of numbers
#
# Take functions $\phi_1 = 1, \phi_2, \phi_3, \dots$ that are an orthonormal basis on $[0, 1]$. The
# paper's are the cosines $\phi_j(x) = \sqrt 2 \cos(\pi (j - 1) x)$ of equation (29). Any
# square-integrable density is a series in them:
#
# $$f(x) = \sum_{j=1}^\infty \theta_j \phi_j(x), \qquad \theta_j = \int_0^1 \phi_j(x) f(x)\, dx = E[\phi_j(X)]. \qquad (18)$$
#
# The last step is what makes the method work. Each coefficient is a *mean*, so a sample mean estimates it.
# Let us compute the integral on a grid, and compare it with the library's exact quadrature.

# %%
x = (np.arange(4096) + 0.5) / 4096
phi = Phi.evaluate(x, J)  # one row per point, one column per function
on_the_grid = f.pdf(x) @ phi / len(x)

truth = f.truth(Phi, J)
theta = truth.theta
print("first coefficients:", theta[:15].round(3) + 0)
print(f"largest gap between the two: {np.abs(on_the_grid - theta).max():.6f}")

# %% [markdown]
# The paper's design density (30) has $\theta_1 = 1$ and nine other nonzero coefficients, of sizes
# $A/2^2, A/3^2, \dots, A/10^2$ with $A = 2$. They are shuffled on purpose: the fourth largest
# coefficient sits at $j = 11$, and the fifth at $j = 14$.
#
# The next figure shows the target, and what remains of it when the series stops early.

# %%
figure, ax = new_figure("x", "density")
ax.plot(x, f.pdf(x), label="target", **TRUTH)
for terms, line in [(min(3, J), "--"), (min(11, J), "-")]:
    ax.plot(x, phi[:, :terms] @ theta[:terms], line, label=f"first {terms} terms")
    print(f"squared error of the first {terms} terms: {truth.first(terms).tail:.4f}")
run.show(figure, "target_density")

# %% [markdown]
# ## The cutoff trades bias against variance
#
# Estimate the first $m$ coefficients by their sample means, and set the rest to zero. Because the basis is
# orthonormal, squared distance between functions is squared distance between coefficients
# (Parseval's identity). The mean integrated squared error, or MISE, therefore has two parts:
#
# $$E \int (\hat f_m - f)^2 = \sum_{j \le m} \frac{\mathrm{Var}\, \phi_j(X)}{n} + \sum_{j > m} \theta_j^2. \qquad (19)$$
#
# Keeping a term costs its variance, about $1/n$. Dropping it costs $\theta_j^2$ in squared bias.

# %%
j = np.arange(1, J + 1)
variance = np.cumsum(truth.variance) / n
squared_bias = np.array([truth.first(m).tail for m in j])
mise = variance + squared_bias

best = int(mise.argmin()) + 1
assert np.isclose(mise.min(), truth.linear_mise(n, best))
print(f"best cutoff at n = {n:,}: {best} terms, with MISE {mise.min():.5f}")
print(f"all {J} terms: MISE {mise[-1]:.5f}")

# %%
figure, ax = new_figure("terms kept, m", "contribution to the MISE")
ax.plot(j, squared_bias, "--", label="squared bias")
ax.plot(j, variance, ":", label="variance")
ax.plot(j, mise, label="MISE", **TRUTH)
ax.plot(best, mise.min(), "ko", label="best cutoff")
ax.set(xscale="log", yscale="log", ylim=(0.5 / n, 2 * mise.max()))
run.show(figure, "bias_variance")

# %% [markdown]
# The best cutoff depends on the $\theta_j$, which we do not know. And a cutoff can only keep a *prefix*: to
# reach one large coefficient far out, it must pay for every useless one before it.
#
# ## Exact and approximate sparsity
#
# We would rather keep the large coefficients, wherever they are. That pays if few are large.
# *Exact* sparsity says that all but a few are zero, which is too much to ask of a real density: even
# a sloping straight line has infinitely many cosine terms. *Approximate* sparsity asks only that the coefficients
# fall quickly **once they are sorted by size**. Writing $\theta_{(j)}$ for the $j$-th largest, Definition 2.1 is
#
# $$|\theta_{(j)}| \le A j^{-k} \quad \text{and} \quad \sum_{i > j} \theta_i^2 \le C j^{1 - 2k} \quad \text{for every } j. \qquad (6)$$
#
# The first condition allows any order. The second stops the large coefficients from hiding
# arbitrarily far out, where no finite series would find them. A larger $k$ means a sparser class.
#
# For a given $k$ we can compute the least constants that work over the first $J$ terms.

# %%
k = 2
size = np.where(np.abs(theta) > 1e-10, np.abs(theta), 0)  # smaller ones are rounding error
sorted_size = np.sort(size)[::-1]
A = (sorted_size * j**k).max()
C = (squared_bias * j ** (2 * k - 1))[squared_bias > 1e-12].max(initial=0)

print(f"with k = {k}: A = {A:.4g} and C = {C:.4g}")
print(f"without sorting, A would have to be {(size * j**k).max():.4g}")

# %% [markdown]
# Below, the dashed line is the envelope $A j^{-k}$. Coefficients may break through it in their natural order
# (left), but not once they are sorted (right). Zeros are not drawn.

# %%
figure, axes = new_figure("", "size of the coefficient", columns=2, height=2.8, sharey=True)
last = max(20, np.flatnonzero(size).max() + 1)
for ax, values, xlabel in zip(axes, [size, sorted_size], ["position j", "rank j"], strict=True):
    ax.loglog(j[values > 0], values[values > 0], "o", label="coefficients")
    ax.plot(j[:last], A / j[:last] ** k, label=f"$A j^{{-{k}}}$", **GUIDE)
    ax.set_xlabel(xlabel)
run.show(figure, "coefficients")

# %% [markdown]
# ## Is it a density, and is it in the class?
#
# A series has mass $\theta_1$, since every other basis function integrates to zero. Positivity has to be
# checked, and for the paper's design it is what limits $A$. Membership over finitely many terms always
# holds for *some* constants, so the real test is whether they stay put when we look four times as far.

# %%
place, lowest = f.curve.lowest()
further = f.truth(Phi, 4 * J).theta
far_A = (np.sort(np.abs(further))[::-1] * np.arange(1, 4 * J + 1) ** k).max()

print(f"mass: {f.curve.integral(1):.9f}")
print(f"least value: {max(lowest, 0):.5f}, at x = {place:.3f}")
print(f"A over {J} terms: {A:.4g}, and over {4 * J} terms: {far_A:.4g}")
print("the envelope holds." if far_A < 1.1 * A else f"A grows: k = {k} looks too large here.")

# %% [markdown]
# For the paper's design the constant is the $A = 2$ that it was built with. Without sorting it would be
# far larger, so a method that trusts the natural order sees a much rougher density than is really there.
# That gap is what the paper's estimator exploits. To try it we need samples, which notebook 2 draws.
#
# ## Try changing this
#
# - Set `target = "steps"`. A jump makes cosine coefficients fall like $1/j$, so $A$ keeps growing until you set `k = 1`.
# - Keep `"steps"` and set `basis = "haar"`. Sparsity belongs to a density *and* a basis.
# - Set `target = "paper(A=3)"`, and read why it is refused.

# %% [markdown]
# [← Start here](00_start_here.ipynb) · [The paper](https://arxiv.org/abs/2508.09278) · [Drawing samples →](02_sampler.ipynb)
