"""The column names of each test table, which also apply to empty tables."""

RUN_COLUMNS = ["method", "seed"]
PAIRING_COLUMNS = [*RUN_COLUMNS, "agent", "host", "environment"]
RESULT_COLUMNS = ["mean", "maximum", "band_of_mean", "band_of_maximum"]

TEST_COLUMNS = {
    "across": PAIRING_COLUMNS + RESULT_COLUMNS,
    "within": PAIRING_COLUMNS + RESULT_COLUMNS,
    "actions": [*RUN_COLUMNS, "joint", "action", "share", "deviation", "steps"],
    "solvers": [*RUN_COLUMNS, "environment", "score", "mean", "holds"],
    "suite": [*RUN_COLUMNS, "iteration", "episodes", "kind", "grade", "agent", "mean", "solved"],
    "gymnasium": [*RUN_COLUMNS, "agent", "task", "episode", "return"],
}
