"""The jobs that a user's evaluation space and an unusual label add to a finished smoke run."""

import pytest

from tests.workflow.project import select_jobs
from tests.workflow.test_reruns import HOLMES_SUMMARIES

pytestmark = pytest.mark.xdist_group("smoke")


def test_a_users_space_is_measured_without_repeating_other_measures(smoke, all_jobs, tmp_path):
    (tmp_path / "mass.py").write_text("def describe(patterns):\n    return patterns.sum(axis=1)\n")
    spaces = {"mass": f"{tmp_path / 'mass.py'}:describe"}
    measures = {
        job.replace("measure", "measure_user_space").replace(" variant", " space=mass variant")
        for job in select_jobs(all_jobs, "measure")
    }
    expected = {"user_space space=mass", *measures, *select_jobs(all_jobs, *HOLMES_SUMMARIES)}
    assert smoke.list_planned_jobs(holmes={"evaluation_spaces": spaces}) == expected


def test_label_with_braces_is_not_parsed_as_a_wildcard(smoke, all_jobs):
    planned = smoke.list_planned_jobs(holmes={"variants": {"vae": {"label": "a {b}"}}})
    assert planned == select_jobs(all_jobs, *HOLMES_SUMMARIES)
