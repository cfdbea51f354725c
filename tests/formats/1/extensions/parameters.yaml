format_version: 1
seed: 20211213
contest_sizes: [50, 200, 500, 5000, 50000]
contest_replications: 10
mixtures: 10
file: null
column: meddol
weights: null
support: null
smoothness: [1.5, 2, 3]
largest_n: 10000000
cutoff_power: 0.6
rate_replications: 20
regression_size: 1000
regression_replications: 5
