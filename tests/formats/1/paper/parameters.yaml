format_version: 1
target: paper
basis: cosine
rules: [paper, truncation]
sample_sizes: [5000, 10000, 15000, 20000]
replications: 1000
cutoff: 200
seed: 20211213
