"""What one user may ask of the server is limited. `benchmarks/isolation` shows that nobody else waits meanwhile."""

import pytest

from tests.runtime.test_business import use


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("['a' * 1000000] * 50000", "larger than 20 MB"),
        ("[{'cell': ['a' * 1000000] * 50000}]", "larger than 20 MB"),
        ("x = [1]\nfor i in range(60):\n    x = [x, x]\nx", "larger than 20 MB"),
        ("x = 1\nfor i in range(101):\n    x = [x]\nx", "nested more than 100 deep"),
        ("while True:\n    print('a' * 1000000)", "may print a million"),
    ],
)
async def test_python_cannot_return_or_print_without_bound(runtime, code, said):
    step = await use(runtime, "sandbox", "run_python", code=code)
    assert (step.status, said in step.result, step.files) == ("error", True, [])


async def test_an_argument_whose_schema_states_no_length_has_a_limit(runtime):
    within = await use(runtime, "memories", "recall", query="a" * 100_000)
    past = await use(runtime, "memories", "recall", query="a" * 100_001)
    assert (within.status, past.status, "longer than 100000" in past.result) == ("ok", "error", True)
