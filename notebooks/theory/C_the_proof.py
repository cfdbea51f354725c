# %% [markdown]
# # C. The proof, step by step
#
# [← The minimax rate](B_minimax.ipynb) · [The paper](https://arxiv.org/abs/2508.09278) · [Rules and kernels →](../extensions/06_rules_and_kernels.ipynb)
#
# *Beside the paper: §4.2 (Condition A, Theorems 4.1 and 4.2), §4.3 (Corollary 4.1), Appendix B and Lemmas C.1 to
# C.3.*
#
# Theorem 4.2 says that $f^\ast$ has a MISE of order $(\ln^2 n / n)^r$ over the whole class, where
# $r = (2k - 1) / (2k)$. Its proof is a chain of inequalities. **Which of them give much away, and is the logarithm
# real?** We put each bound beside the quantity that it bounds.
#
# The paper leaves its constants unnamed, as a proof of a rate may. The values that we give them are ours.

# %%
import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri, zeta

from replication import get_basis, get_target, run_study
from replication.notebook import BLUE, GREY, GUIDE, TRUTH, VERMILION, new_figure, start
from replication.simulation.minimax import linear_risk
from replication.simulation.rates import log_log_slope, polynomial_decay, sample_coefficients

# %% tags=["parameters"]
run, p = start(
    seed=20211213,
    out=None,  # a folder in which to save the figures and tables
)

# %%
run, p = run.with_papermill()  # takes any values given on the command line
k, A, n, J, samples = 2, 1, 10_000, 100, 2000
r, C = 1 - 1 / (2 * k), A**2 / (2 * k - 1)
print(f"worked example: k = {k}, A = {A}, n = {n:,}, J = {J}, {samples:,} samples")

# %% [markdown]
# Our density is one of the hard corners of [notebook B](B_minimax.ipynb), $\theta_j = \pm A j^{-k}$. By
# [Lemma C.1](A_entropy.ipynb#The-sandwich) it is in the class, with $C = A^2 / (2k - 1)$. The proofs use two heights:
# $M = \sqrt 2$ bounds every cosine, and $\tilde C$ bounds the density.

# %%
corner = polynomial_decay(k, A, 4096, sign_seed=p.seed)
f = get_target(corner)
truth = f.truth("cosine", J)
M, C_tilde = np.sqrt(2), 1 + np.sqrt(2) * np.abs(corner[1:]).sum()

theta_hat, v_hat = sample_coefficients(f, n, J, samples, p.seed)  # one row for each sample
errors = theta_hat - truth.theta
print(f"the density is at most {C_tilde:.2f}")

# %% [markdown]
# ## Condition A
#
# Theorem 4.1 assumes its first three parts, and Theorem 4.2 all four. $M_J$ is the greatest height of the first $J$ basis functions, and
# $\alpha_n = (Jn)^{-2} + 2 n^{-3}$ is the chance of failure in Theorem 4.1.
#
# | | It asks that | So that |
# |---|---|---|
# | (i) | each $\phi_j(X)$ has a variance of at least 1, or any other positive constant | λ, which is estimated, cannot collapse |
# | (ii) | $J = n^p$ for some $p > 0$ | $\ln J$ is of the order of $\ln n$ |
# | (iii) | $M_J^2 \le n / \ln n$ | no single draw can move a coefficient much |
# | (iv) | $(J M_J / n) \sqrt{\alpha_n} \le n^{-r}$ | the samples in which λ fails add little to the MISE |
#
# Here it is for our density in three bases. The last two columns are each left side divided by its right side, and
# should be at most 1.

# %%
alpha_n = (J * n) ** -2.0 + 2 * n**-3.0
rows = []
for name in ["cosine", "legendre", "haar"]:
    variance = f.truth(name, J).variance
    height = np.abs(get_basis(name).evaluate(np.linspace(0, 1, 1001), J)).max()
    third, fourth = height**2 * np.log(n) / n, J * height / n * np.sqrt(alpha_n) * n**r
    rows.append([name, variance[0], variance[1:].min(), height**2, third, fourth])
columns = ["basis", "variance, j = 1", "least of the rest", "M²", "(iii)", "(iv)"]
run.table(pd.DataFrame(rows, columns=columns), "condition_A", digits=2)


# %% [markdown]
# Part (i) cannot hold at $j = 1$, where $\phi_1$ is constant, so read it for $j \ge 2$. No harm is done: λ uses the
# *largest* variance, and the proof needs the bound for one $j$ only. Part (ii) needs a lower limit on $p$, and we
# return to that [below](#When-the-series-is-too-short).
#
# ## Theorem 4.1 step by step
#
# The theorem says that for large $n$, λ exceeds the largest error $Z = \max_j |\hat\theta_j - \theta_j|$, except with
# probability $\alpha_n$. Appendix B.1 puts a floor under λ and a ceiling over $Z$, and waits for the floor to pass
# the ceiling. Recall from [notebook 3](../03_lambda.ipynb#The-threshold-factor-by-factor) that
#
# $$\lambda = \sqrt{\frac{\ln J}{n}} \; q \, \max_j \sqrt{\hat v_j}, \qquad 1 - \Phi(q) = \frac{1}{4 J \sqrt{\pi \ln J}}. \qquad (28)$$

# %%
def tail_chance(J):
    return 1 / (4 * J * np.sqrt(np.pi * np.log(J)))


q = -ndtri(tail_chance(J))
lam = np.sqrt(np.log(J) / n) * q * np.sqrt(v_hat.max(axis=1))
Z = np.abs(errors).max(axis=1)
print(f"mean √n λ = {np.sqrt(n) * lam.mean():.2f}, mean √n Z = {np.sqrt(n) * Z.mean():.2f}")

# %% [markdown]
# ### The normal tail
#
# **Lemma C.2** traps the normal tail between two multiples of the normal density $\varphi$:
#
# $$\frac{x}{x^2 + 1} \varphi(x) \lt 1 - \Phi(x) \lt \frac{\varphi(x)}{x}.$$
#
# At $x = \sqrt{2 \ln J}$ the left side is at least half the right, and that half is the chance in (28). So $q$ is
# above $\sqrt{2 \ln J}$. The right side gives a limit above $q$, which we need later.

# %%
x = np.linspace(0.1, 8, 80)
density = np.exp(-(x**2) / 2) / np.sqrt(2 * np.pi)
assert (x / (x**2 + 1) * density < ndtr(-x)).all() and (ndtr(-x) < density / x).all()

q_below, q_above = np.sqrt(2 * np.log(J)), np.sqrt(-2 * np.log(tail_chance(J)))
print(f"{q_below:.2f} < q = {q:.2f} < {q_above:.2f}")


# %% [markdown]
# ### A floor under the threshold
#
# By Condition A(i) and Bernstein's inequality, a true mean square is almost never seen at under half its size.
# Centring at $\hat\theta_j$ lowers its root by at most $Z$. So the proof settles for
# $\max_j \sqrt{\hat v_j} > 1 / (2 \sqrt 2)$, which gives $\lambda > \ln J / (2 \sqrt n)$.

# %%
def floor(J):
    """Under λ, in units of 1/√n."""
    return np.log(J) / 2


print(f"max √v̂: bound {1 / np.sqrt(8):.2f}, least simulated {np.sqrt(v_hat.max(axis=1)).min():.2f}")
print(f"√n λ:   bound {floor(J):.2f}, least simulated {np.sqrt(n) * lam.min():.2f}")


# %% [markdown]
# ### The mean of the largest error
#
# **Lemma C.3** says that the largest of $J$ errors is only about $\sqrt{\ln J}$ times one of them. Suppose that each
# is a mean of terms with variance at most $v$, which lie within $U$ of their expectation. Then Bernstein's inequality
# gives
#
# $$E \max_{j \le J} |\text{error}_j| \le \sqrt{\frac{2 v \ln (2J)}{n}} + \frac{U \ln (2J)}{3n}.$$
#
# The lemma applies this twice. For the means of $\phi_j$, take $v = \tilde C$ and $U = 2M$. For the means of
# $\phi_j^2$, take $v = \tilde C M^2$ and $U = M^2$.

# %%
def mean_of_max(n, J, v, U):
    return np.sqrt(2 * v * np.log(2 * J) / n) + U * np.log(2 * J) / (3 * n)


square_errors = v_hat + theta_hat**2 - (truth.variance + truth.theta**2)
for name, error, v, U in [
    ("φ", errors, C_tilde, 2 * M),
    ("φ²", square_errors, C_tilde * M**2, M**2),
]:
    simulated = np.abs(error).max(axis=1).mean()
    print(f"{name:<2}  bound {mean_of_max(n, J, v, U):.4f}, simulated {simulated:.4f}")


# %% [markdown]
# ### A ceiling over the largest error
#
# Talagrand's inequality, in the form of Bousquet (2003), says that $Z$ is seldom far above its mean. Except with
# probability $e^{-x}$,
#
# $$Z \lt E Z + \sqrt{2 \nu x} + \frac{2 M x}{3n}, \qquad \nu = \frac{4 M \, E Z + \tilde C}{n}.$$
#
# The proof takes $x = 3 \ln n$, for a chance of $n^{-3}$. The figure shows the whole curve beside the simulated one.

# %%
def ceiling(n, J, x):
    """Over Z, in units of 1/√n."""
    mean = mean_of_max(n, J, C_tilde, 2 * M)
    nu = (4 * M * mean + C_tilde) / n
    return np.sqrt(n) * (mean + np.sqrt(2 * nu * x) + 2 * M * x / (3 * n))


print(f"ceiling {ceiling(n, J, 3 * np.log(n)):.1f}, largest simulated {np.sqrt(n) * Z.max():.1f}")
print(f"Z exceeds λ in {np.sum(lam < Z)} of {samples:,} samples")

# %%
x = np.linspace(0, 3 * np.log(n), 200)
figure, ax = new_figure("z, in units of 1/√n", "chance that Z exceeds z", height=3)
shares = np.arange(samples, 0, -1) / samples
ax.semilogy(np.sqrt(n) * np.sort(Z), shares, label="simulated", **TRUTH)
ax.plot(ceiling(n, J, x), np.exp(-x), color=BLUE, label="Talagrand's bound")
ax.plot(ceiling(n, J, x[-1]), np.exp(-x[-1]), "o", color=BLUE, label="the ceiling")
ax.axvline(np.sqrt(n) * lam.mean(), color=VERMILION, label="mean λ")
ax.axvline(floor(J), color=VERMILION, linestyle=":", label="the floor under λ")
run.show(figure, "talagrand")

# %% [markdown]
# At this $n$ the floor is far *below* the ceiling, so the proof says nothing yet, although λ never fails. But the
# floor grows like $\ln n$, and the ceiling only like $\sqrt{\ln n}$. That is what the extra $\sqrt{\ln J}$ in (28) is
# for. Where they cross is the theorem's $n^\ast$.

# %%
powers = np.arange(2, 300)
far = 10.0**powers
passed = floor(np.sqrt(far)) > ceiling(far, np.sqrt(far), 3 * np.log(far))
print(f"with J = √n and our constants, they cross near n = 10^{powers[passed][0]}")

# %% [markdown]
# Sharper constants would bring that down a long way. Still, the theorem is about orders. The reason to trust λ at
# your own $n$ is the simulation.
#
# ## Theorem 4.2 step by step
#
# Appendix B.2 works in the *good* samples, where every error is below **half** the threshold:
# $Z \le h = \lambda / 2$. It writes λ for our $h$ and $2 \lambda$ for the threshold, and notes that Theorem 4.1 holds
# for the half too, with a larger $n^\ast$.
#
# ### Step 1 splits the error
#
# Let $T$ be the set of kept terms. By orthonormality, the squared error before projection is
#
# $$\sum_{j \in T} (\hat\theta_j - \theta_j)^2 + \sum_{j \notin T} \theta_j^2.$$
#
# The paper calls these the variance and the bias. The second sum includes every $j > J$.

# %%
h = lam / 2
good = h >= Z
kept = np.abs(theta_hat) >= lam[:, None]
variance = (errors**2 * kept).sum(axis=1)
bias = (truth.theta**2 * ~kept).sum(axis=1) + truth.tail
print(f"{good.mean():.1%} of the samples are good")
print(f"variance {variance.mean():.5f} + bias {bias.mean():.5f} = {np.mean(variance + bias):.5f}")


# %% [markdown]
# ### Step 2 counts the kept terms
#
# In a good sample, a kept term has $|\theta_j| \ge 2h - h = h$. The envelope allows only $(A / h)^{1/k}$ coefficients
# of that size, wherever they sit.

# %%
def compare(name, value, bound):
    """The means over the good samples, in each of which the bound must hold."""
    assert (value <= bound)[good].all()
    value, bound = value[good].mean(), bound[good].mean()
    print(f"{name}: bound {bound:.3g}, simulated {value:.3g}, a factor of {bound / value:.1f}")


compare("terms kept", kept.sum(axis=1), (A / h) ** (1 / k))

# %% [markdown]
# The text says more: that every kept *position* $j$ is at most $(A / h)^{1/k}$. That applies the envelope to unsorted
# coefficients, and the paper's own design, where $A = 2$, shows that it can fail. Only the count is used later, and
# the count stands.

# %%
design_hat, design_v = sample_coefficients(get_target("paper"), 20_000, J, 1, p.seed)
design_lam = np.sqrt(np.log(J) / 20_000) * q * np.sqrt(design_v.max())
print("kept: j =", *np.flatnonzero(np.abs(design_hat) >= design_lam) + 1)
print(f"(A / h)^(1/k) = {np.sqrt(2 / (design_lam / 2)):.1f}")


# %% [markdown]
# ### Step 3 bounds the bias
#
# A dropped term has $|\theta_j| \le 2h + h = 3h$. Use that for the first $m$ terms, and the tail condition for the
# rest. For any $m \le J$,
#
# $$\text{bias} \le 9 m h^2 + C m^{1 - 2k}.$$
#
# The best $m$ is of order $h^{-1/k}$, and makes this of order $h^{2r}$.

# %%
def bias_bound(h, J):
    m = np.arange(1.0, J + 1)
    return np.min(9 * np.multiply.outer(h**2, m) + C * m ** (1 - 2 * k), axis=-1)


compare("bias", bias, bias_bound(h, J))


# %% [markdown]
# ### Step 4 bounds the variance
#
# Each kept term is off by at most $h$, and step 2 counted them. So the variance is at most $A^{1/k} h^{2 - 1/k}$,
# which is again of order $h^{2r}$.

# %%
def variance_bound(h):
    return A ** (1 / k) * h ** (2 * r)


compare("variance", variance, variance_bound(h))


# %% [markdown]
# The bad samples remain, with a chance that we call $\alpha$. Their bias is at most $C$, the whole tail past the
# constant. For their variance the proof adds up all $J$ squared errors. Each has a second moment of at most
# $12 \tilde C M^2 / n^2$, so by the Cauchy–Schwarz inequality the bad samples add at most
#
# $$C \alpha + \sqrt{12 \tilde C} \, \frac{J M}{n} \sqrt \alpha.$$
#
# The second term is the one in Condition A(iv).

# %%
def bad_bound(alpha):
    return C * alpha + np.sqrt(12 * C_tilde) * J * M / n * np.sqrt(alpha)


alpha = np.mean(~good)
print(
    f"bad samples: bound {bad_bound(alpha):.4f}, simulated {np.mean((variance + bias) * ~good):.4f}"
)
print(f"the bound would be {bad_bound(alpha_n):.0e} if α were already down to α_n")

# %% [markdown]
# ### Step 5 bounds the threshold
#
# Both parts are of order $\lambda^{2r}$, and λ is random. Lemma C.2 limits $q$, Lemma C.3 limits the mean of the
# largest $\hat v_j$, and Jensen's inequality moves the power $r$ outside:
#
# $$E \lambda^{2r} \le \left( \frac{\ln J \cdot q^2}{n} \, E \max_j \hat v_j \right)^r = O \left( \left( \frac{\ln^2 n}{n} \right)^r \right).$$

# %%
largest_variance = C_tilde + mean_of_max(n, J, C_tilde * M**2, M**2)
bound = (np.log(J) * q_above**2 / n * largest_variance) ** r
simulated = np.mean(lam ** (2 * r))
print(f"bound {bound:.4f}, simulated {simulated:.4f}, a factor of {bound / simulated:.1f}")

# %% [markdown]
# ### Step 6 adds up
#
# The projection [never raises the error](../04_p_algorithm.ipynb#The-error-never-rises), so the sum of the parts
# bounds the MISE of $f^\ast$. Nothing in them depends on which member of the class we took. Here they are, at the
# simulated λ.

# %%
parts = pd.DataFrame(
    [
        ["bias", np.mean(bias_bound(h, J) * good), np.mean(bias * good)],
        ["variance", np.mean(variance_bound(h) * good), np.mean(variance * good)],
        ["bad samples", bad_bound(alpha), np.mean((variance + bias) * ~good)],
    ],
    columns=["part", "bound", "simulated"],
)
parts.loc[3] = ["MISE", parts.bound.sum(), parts.simulated.sum()]
run.table(parts.assign(factor=parts.bound / parts.simulated), "slack", digits=2)

# %% [markdown]
# The bad samples are overstated most, but they vanish as $n$ grows. The variance is overstated because a typical
# error is far below $h$.
#
# It is the bias that matters, in the bound and in fact. The proof charges $(3h)^2$ for each of the first $m$ terms,
# although most of those are kept, and cost no bias at all.
#
# ## Where the logarithm enters
#
# Is the logarithm more slack of that kind? Now we let $n$ grow, with $J = \sqrt n$. In squared standard errors the
# threshold is $n \lambda^2 \approx q^2 \ln J$. One logarithm is $q^2 \approx 2 \ln J$, the price of guarding $J$
# errors at once. The other is the margin that lets the floor pass the ceiling.
#
# Suppose that there were no noise, and we only dropped the true coefficients below λ. Their squares sum to about
# $A^{1/k} \lambda^{2r} / (2k - 1)$. That loss is no artefact of a proof.

# %%
sizes = np.geomspace(1e3, 1e7, 9).round().astype(int)
cutoff_powers = [0.15, 0.25, 0.5]
cutoffs = [f"n^{power}" for power in cutoff_powers]
summary = run_study(f, sizes, 10, cutoffs, rules="paper", seed=p.seed).summary()
summary["p"] = np.tile(cutoff_powers, len(sizes))

long = summary[summary.p == 0.5].set_index("n")
R = np.array([linear_risk(np.abs(corner[1:]), size) for size in sizes])
dropped = A ** (1 / k) * long.threshold ** (2 * r) / (2 * k - 1)
proved = [
    bias_bound(h, J) + variance_bound(h)
    for h, J in zip(long.threshold / 2, long.cutoff, strict=True)
]

# %% [markdown]
# We divide by $R$, the yardstick of [notebook B](B_minimax.ipynb#What-minimax-means), which falls at the minimax
# rate. A minimax rule would give a level line.

# %%
figure, ax = new_figure("n", "multiple of R", height=3)
ax.loglog(sizes, proved / R, color=BLUE, label="the bound of steps 3 and 4")
ax.plot(long.mise / R, "o", color=VERMILION, label="MISE of f*")
ax.plot(dropped / R, label="the coefficients below λ", **TRUTH)
ax.axhline(1, **GUIDE)
ax.set_yticks([1, 3, 10, 30, 100], ["1", "3", "10", "30", "100"])
run.show(figure, "the_logarithm")

growth = pd.DataFrame({"nλ²": sizes * long.threshold**2, "MISE / R": long.mise / R})
run.table(
    growth.assign(**{"below λ / R": dropped / R, "bound / R": proved / R})[::2],
    "the_logarithm",
    digits=2,
)

# %% [markdown]
# All three rise together, like $(n \lambda^2)^r$. So the proof's slack is a constant factor, and the logarithm
# belongs to the estimator. It is the cost of dropping coefficients that stand several standard errors clear of the
# noise.
#
# ## When the series is too short
#
# Step 3 holds for $m \le J$, and then takes the best $m$ of all, which is of order $(n / \ln^2 n)^{1 / (2k)}$. The
# series must be that long. If it is not, the terms past $J = n^p$ alone cost
#
# $$\sum_{j > J} \theta_j^2 \asymp n^{-p (2k - 1)},$$
#
# and no threshold can bring them back. This is of the order of the theorem's bound or less only if $p \ge 1 / (2k)$.
# Condition A(ii) allows any $p > 0$, so it needs that limit added.
#
# On the left is the simulation. On the right is that tail, exactly and at far larger $n$, divided by
# $(\ln^2 n / n)^r$. Theorem 4.2 needs it to stay bounded.

# %%
far = np.geomspace(1e3, 1e24, 200)
figure, (left, right) = new_figure("n", "MISE of f*", columns=2, height=3)
for (power, rows), color in zip(summary.groupby("p"), [VERMILION, BLUE, GREY], strict=True):
    left.loglog(rows.n, rows.mise, "o-", color=color, label=f"p = {power}")
    tail = A**2 * zeta(2 * k, np.floor(far**power) + 1)
    right.loglog(far, tail / (np.log(far) ** 2 / far) ** r, color=color)
    slope = log_log_slope(np.log(sizes) ** 2 / sizes, rows.mise)
    print(f"p = {power:<4}  slope against ln²n / n:", "{:.2f} ± {:.2f}".format(*slope))
right.set(ylabel="tail past J, over the rate", ylim=(1e-6, 1e5))
run.show(figure, "short_series")

# %% [markdown]
# With $k = 2$ the limit is $p = 1/4$. At $p = 0.15$ the slope falls short of $r = 0.75$, and the ratio on the right
# grows without end. The limit itself does best, since a shorter series has a lower λ. But to choose it one must know
# $k$.
#
# The estimator is still adaptive. Every $k > 1/2$ has $1 / (2k) \lt 1$, so $p = 1$ serves them all in a bounded
# basis, and $p = 1/2$ serves every $k \ge 1$.
#
# ## Twice differentiable densities
#
# §4.3 gives an example of the class. Write $\omega = \pi (j - 1)$, and integrate by parts twice:
#
# $$\theta_j = \frac{\sqrt 2}{\omega^2} \left[ (-1)^{j-1} f'(1) - f'(0) - \int_0^1 f''(x) \cos (\omega x) \, dx \right].$$
#
# So the coefficients are of order $j^{-2}$, and the density is in a box with $k = 2$. The paper's bound,
# $c j^{-2} \int |f''|$, leaves out the two end slopes. They matter: the density `linear` is proportional to
# $0.2 + x$, so $f'' = 0$, and its coefficients come from the slopes alone.

# %%
j = np.arange(2, 201)
slope = 1 / 0.7
from_slopes = np.sqrt(2) / (np.pi * (j - 1)) ** 2 * ((-1.0) ** (j - 1) * slope - slope)

theta = get_target("linear").truth("cosine", 200).theta
assert np.allclose(theta[1:], from_slopes)
print(f"θ₂ = {theta[1]:.3f}, θ₄ = {theta[3]:.3f}, θ₆ = {theta[5]:.3f}")

# %% [markdown]
# The order $j^{-2}$ stands, and it is all that is used. **Corollary 4.1** is then Theorem 4.2 at $k = 2$: the MISE is
# of order $(\ln^2 n / n)^{3/4}$, provided that $p \ge 1/4$.

# %%
linear = run_study("linear", sizes, 10, "n^0.5", rules="paper", seed=p.seed).summary()
ratios = linear.mise / (np.log(sizes) ** 2 / sizes) ** 0.75
print(f"the MISE falls from {linear.mise.iloc[0]:.0e} to {linear.mise.iloc[-1]:.0e}")
print("divided by the rate:", *(f"{ratio:.2f}" for ratio in ratios))

# %% [markdown]
# The ratio moves as single coefficients cross λ, and stays bounded. That rate is nearly minimax over the class with
# $k = 2$. Twice differentiable densities are a small part of the class, and an estimator that allows for the end
# slopes can attain the [Sobolev rate](B_minimax.ipynb#The-Sobolev-rate-beside-it) $n^{-4/5}$ on them.
#
# ## Exercises
#
# The solutions continue from the cells above.

# %% [markdown]
# **1. The best split (derivation).** Finish step 3. Treat $m$ as a real number, minimise $9 m h^2 + C m^{1 - 2k}$, and show that the
# minimum is a constant times $h^{2r}$.
#
# <details>
# <summary>Solution</summary>
#
# The derivative is zero where $9 h^2 = (2k - 1) C m^{-2k}$. There the second term is the first divided by $2k - 1$,
# so
#
# $$m = \left( \frac{(2k - 1) C}{9 h^2} \right)^{1 / (2k)}, \qquad \text{minimum} = \frac{9 m h^2}{r} \propto h^{2 - 1/k} = h^{2r}.$$
#
# If $J$ is below this $m$, the bound is larger.
#
# ```python
# small = 1e-5
# m = ((2 * k - 1) * C / (9 * small**2)) ** (1 / (2 * k))
# assert np.isclose(bias_bound(small, 10_000) / (9 * m * small**2 / r), 1, atol=1e-3)
# assert bias_bound(small, int(m / 4)) > 10 * bias_bound(small, 10_000)
# ```
#
# </details>

# %% [markdown]
# **2. An upper limit.** Can the series be too long? With cosines, $k = 2$ and the $\alpha_n$ of Theorem 4.1, find the values of $p$
# for which Condition A(iv) holds at large $n$.
#
# <details>
# <summary>Solution</summary>
#
# For a long series $\alpha_n$ is about $2 n^{-3}$, so the left side is $2 n^{p - 5/2}$. It is below $n^{-3/4}$ if
# $p \lt 7/4$. The paper notes that its proof can be adapted to other $\alpha_n$. Taking $x$ to be a larger multiple of
# $\ln n$ in Talagrand's inequality does that, and allows a larger $p$.
#
# ```python
# def fourth_holds(power, n=1e20):
#     J = n**power
#     return J * M / n * np.sqrt((J * n) ** -2 + 2 * n**-3) <= n**-0.75
#
#
# assert fourth_holds(1.7) and not fourth_holds(1.8)
# ```
#
# </details>

# %% [markdown]
# **3. Flat ends.** The density `beta(3, 3)` is $30 x^2 (1 - x)^2$, which is flat at both ends. How fast do its cosine
# coefficients fall?
#
# <details>
# <summary>Solution</summary>
#
# The end slopes vanish, so we can integrate by parts twice more. Then $f'''$ at the ends takes their place, and the
# order is $j^{-4}$. By symmetry only odd $j$ appear.
#
# ```python
# theta = get_target("beta(3, 3)").truth("cosine", 60).theta
# frequencies = np.arange(2, 60, 2)  # j - 1
# assert np.isclose(log_log_slope(frequencies, np.abs(theta[frequencies]))[0], -4)
# ```
#
# </details>

# %% [markdown]
# [← The minimax rate](B_minimax.ipynb) · [The paper](https://arxiv.org/abs/2508.09278) · [Rules and kernels →](../extensions/06_rules_and_kernels.ipynb)
