from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from glassdesk.agent.workflows.actions import Action
from glassdesk.agent.workflows.planner import find_plan
from glassdesk.workflows import Stage, Stopped

FACTS = [type(name, (), {}) for name in "ABCD"]
STAGES = [type(name, (Stage,), {}) for name in "XYZ"]
TYPES = FACTS + STAGES


def action(needs, gives, cost=1):
    return Action(lambda: None, tuple(needs), tuple(gives), cost)


def some(least, most):
    return st.lists(st.sampled_from(TYPES), min_size=least, max_size=most, unique=True)


def step(state, spent, action, kind):
    """The rules, written apart from the planner's."""
    repeats = bool({*action.needs} & {*STAGES})
    if action in spent or not state >= set(action.needs):
        return None
    return (state - {*STAGES} if kind in STAGES else state) | {kind}, spent if repeats else spent | {action}


def cheapest(actions, start, goal):
    """By relaxing every position until none gets cheaper."""
    costs = {(start, frozenset()): 0}
    for _round in count():
        before = dict(costs)
        for position, cost in before.items():
            for each, kind in ((one, gift) for one in actions for gift in one.gives):
                if later := step(*position, each, kind):
                    costs[later] = min(costs.get(later, 10**6), cost + each.cost)
        if costs == before:
            return min((cost for (state, _spent), cost in costs.items() if goal in state), default=None)
    return None


@given(
    st.lists(st.builds(action, some(0, 2), some(1, 2), st.integers(1, 5)), min_size=3, max_size=8),
    st.frozensets(st.sampled_from([*FACTS[:2], STAGES[0]])),
    st.sampled_from([*FACTS[2:], *STAGES[1:]]),
)
def test_a_plan_is_valid_and_as_cheap_as_exhaustive_search_finds(actions, start, goal):
    position = (start, frozenset())
    if (least := cheapest(actions, start, goal)) is None:
        with pytest.raises(Stopped, match="no plan"):
            find_plan(actions, position, goal)
        return
    for move in (moves := find_plan(actions, position, goal)):
        position = step(*position, *move)
        assert position
    assert (goal in position[0], sum(each.cost for each, _kind in moves)) == (True, least)


def test_no_plan_names_the_type_that_nothing_gives():
    a, b, c, d = FACTS
    with pytest.raises(Stopped, match=r"for D: nothing can give B\.$"):
        find_plan([action([a, b], [c]), action([c], [d])], (frozenset([a]), frozenset()), d)


def test_many_independent_actions_are_planned_without_trying_each_order():
    parts, goal = [type(f"Part{number}", (), {}) for number in range(40)], FACTS[0]
    actions = [*(action([], [part]) for part in parts), action(parts, [goal])]
    assert len(find_plan(actions, (frozenset(), frozenset()), goal)) == 41
