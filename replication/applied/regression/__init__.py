"""Series regression (ours: the paper proves the rate, Theorem 3.2(i), and gives no estimator).

tables       users' tables, as named columns
passes       over the rows, in bounded memory
controls     the linear controls, and the regressors that are their `confounders`
regressors   what each column's values allow: its scale, its gaps, and how many terms it can show
blocks       the design, in named blocks: the controls, a curve for each regressor, and products of pairs
equations    their normal equations, added up in chunks
priors       how much each block is shrunk, with the help of `lasso`
noise        its level along x, and its outliers
clusters     what rows are worth when they are not independent
search       which blocks deserve a place in the equations
rounds       alternates these steps
conclusion   the estimate, and the rougher fit that its band lies about
uncertainty  the covariances that bands come from
goodness     R², and bins for the plot
fitting      all of it, from clean rows
model        the result, which `reading` evaluates at new rows
"""
