import pytest

from tests.support.routine_jobs import Job


@pytest.fixture
def job(runtime, admin, till, model):
    return Job(runtime, admin, till, model)
