# How much of the ranking is due to each rule's constant?
rules: [paper, paper(scale=0.5), truncation, truncation(c=1.41), best_truncation]
