# A density with jumps, in a basis that suits it.
target: steps
basis: haar
cutoff: 256
rules: [paper, universal, truncation]
