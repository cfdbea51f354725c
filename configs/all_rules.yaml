# The paper's design under our other rules, all on the same samples.
rules: [paper, truncation, moderate_deviation, universal, soft, bootstrap, adaptive, oracle]
replications: 200
