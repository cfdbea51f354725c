# How much does a longer series cost? The author's notebook points to these four cutoffs.
cutoff: [50, 100, 200, 500]
