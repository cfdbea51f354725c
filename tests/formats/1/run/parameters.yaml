format_version: 1
target: beta(2, 5)
basis: cosine
rules: [paper, truncation]
sample_sizes: [100]
replications: 3
cutoff: [10, n^0.5]
seed: 20211213
