# Large coefficients far out of order, with a cutoff that grows as the theory asks.
target: random(k=2, A=1.2, reach=300, seed=7)
sample_sizes: [1e3, 1e4, 1e5]
cutoff: n^0.75
replications: 100
