"""Many regressors on real tables: five-fold error beside least squares, mgcv and boosting."""

import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.linear_model import LinearRegression

from replication import estimate_regression

from .regression_peers import Split, additive_model, boosting, five_folds, held_out_error, mgcv, real_table
from .timing import print_table

TUNING = [
    "hprice2: lprice ~ crime nox rooms dist radial proptax stratio lowstat",
    "wage2: lwage ~ hours IQ KWW educ exper tenure age married black south urban sibs",
    "mroz: hours ~ kidslt6 kidsge6 age educ hushrs husage huseduc huswage motheduc fatheduc unem city exper",
    "nbasal: lwage ~ exper age coll games minutes guard forward points rebounds assists allstar black",
    "gpa2: colgpa ~ sat tothrs athlete verbmath hsize hsrank hsperc female white black",
    "sleep75: sleep ~ age educ totwrk male marr yngkid gdhlth south smsa spsepay yrsmarr",
]
"""The constants of the search were chosen on those tables, and not on these."""
FRESH = [
    "401ksubs: nettfa ~ inc age fsize marr male e401k pira",
    "card: lwage ~ educ exper black south smsa smsa66 nearc2 nearc4 momdad14 sinmom14 enroll KWW",
    "catholic: math12 ~ female asian hispan black motheduc fatheduc lfaminc cathhs parcath read12",
    "airfare: lfare ~ year dist passen bmktshr",
    "fertil2: children ~ age educ electric radio tv bicycle urban evermarr catholic protest mnthborn",
    "kielmc: lprice ~ year age nbh cbd intst rooms area land baths dist wind",
    "meap01: math4 ~ lunch enroll expend exppp",
    "mlb1: lsalary ~ years games atbats runs hits hruns rbis bavg bb so sbases fldperc allstar teamsal",
    "bwght2: bwght ~ mage meduc monpre npvis fage feduc cigs drink male mwhte mblck",
    "causaldata.gapminder: lifeExp ~ continent year pop gdpPercap",
]


def table_of(formula: str) -> pd.DataFrame:
    name, response, _, *regressors = formula.replace(":", "").split()
    return real_table(name)[[*regressors, response]].rename(columns={response: "y"}).dropna()


def ours(train: pd.DataFrame, test: pd.DataFrame) -> np.ndarray:
    return estimate_regression(train.drop(columns="y"), train["y"]).predict(test)


def with_dummies(splits: list[Split]) -> list[Split]:
    return [(pd.get_dummies(train, dtype=float), pd.get_dummies(test, dtype=float)) for train, test in splits]


def least_squares(train: pd.DataFrame, test: pd.DataFrame) -> np.ndarray:
    return LinearRegression().fit(train.drop(columns="y"), train["y"]).predict(test.drop(columns="y"))


def errors(formula: str) -> dict[str, float]:
    """Each as a share of the variance of y."""
    splits = five_folds(table := table_of(formula))
    predictions = {
        "ours": [ours(*split) for split in splits],
        "OLS": [least_squares(*split) for split in with_dummies(splits)],
        "mgcv": mgcv(additive_model(splits[0][0]), splits)[0],
        "boosting": [boosting(*split) for split in with_dummies(splits)],
    }
    return {name: held_out_error(splits, values) / table["y"].var() for name, values in predictions.items()}


def main() -> None:
    results = pd.DataFrame([errors(formula) for formula in FRESH])
    rows = []
    for formula, shares in zip(FRESH, results.to_numpy(), strict=True):
        size, columns = table_of(formula).shape
        rows.append([formula.split(" ~")[0], f"{size:,}", columns - 1, *(f"{share:.3f}" for share in shares)])
    rows.append(["geometric mean", "", "", *(f"{share:.3f}" for share in gmean(results))])
    print_table("Five-fold error over the variance of y", ["table", "n", "p", *results], rows)
