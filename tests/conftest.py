import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

NO_REFERENCE_REASON = "OPENENDED_REFERENCE is not set"

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=30,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--fail-on-skip",
        action="store_true",
        help="Fail a test that skips, unless it needs a GPU or OPENENDED_REFERENCE is not set.",
    )


def fail_if_skipped(report, config):
    if not (config.getoption("fail_on_skip") and report.skipped) or hasattr(report, "wasxfail"):
        return
    *_, reason = report.longrepr
    if not reason.endswith(NO_REFERENCE_REASON):
        report.outcome = "failed"
        report.longrepr = f"--fail-on-skip: {reason}"


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    report = yield
    if not item.get_closest_marker("gpu"):
        fail_if_skipped(report, item.config)
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    report = yield
    fail_if_skipped(report, collector.config)
    return report


@pytest.fixture(scope="session")
def reference():
    """The directory of test vectors recorded from the authors' programs."""
    directory = os.environ.get("OPENENDED_REFERENCE")
    if not directory:
        pytest.skip(NO_REFERENCE_REASON)
    return Path(directory)
