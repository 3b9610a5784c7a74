import pytest

from tests.workflow.project import Project, parse_job_names


@pytest.fixture(scope="session")
def smoke_run(tmp_path_factory):
    """A copy of the project after a whole smoke run, and what that run printed."""
    project = Project.create_copy(tmp_path_factory.mktemp("smoke") / "mon projet d'été")
    return project, project.run_reproduce()


@pytest.fixture
def smoke(smoke_run):
    """Its tests belong to the xdist group "smoke", and leave the copy as they found it."""
    return smoke_run[0]


@pytest.fixture
def all_jobs(smoke_run):
    return parse_job_names(smoke_run[1])


@pytest.fixture
def project(tmp_path):
    """A copy in which nothing has run."""
    return Project.create_copy(tmp_path / "project")
