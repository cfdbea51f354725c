# A smooth density that falls to zero, so that the P-algorithm has work to do.
target: beta(2, 5)
