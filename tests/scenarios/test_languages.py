import pytest

from glassdesk.core.i18n import _, choose_language, using_language
from tests.support.scripted_model import DEDUCT, echo


def in_japanese(message, **values):
    with using_language("ja"):
        text = _(message, **values)
    assert text != message % values
    return text


@pytest.mark.parametrize(
    ("accepted", "chosen"),
    [
        ("", "en"),
        ("de, ja;q=0.5", "ja"),
        ("en;q=0.3,zh-Hans-CN", "zh-CN"),
        ("en-GB,ja", "en"),
        ("ja;q=0, jam, *", "en"),
    ],
)
def test_the_language_is_the_browsers_best_that_we_have(accepted, chosen):
    assert choose_language(accepted) == chosen


def test_a_run_the_store_and_a_job_all_answer_in_the_callers_language(desk, user, model):
    model.play(DEDUCT, echo)
    user.headers["Accept-Language"] = "ja-JP"
    run = user.chat()
    user.decide(run, "reject")

    assert in_japanese("%(name)s rejected this, so nothing was done.", name=user.name) in user.ended(run)["answer"]
    assert user.get("/api/runs/none").json()["detail"] == in_japanese("There is no such run.")
    refused = user.post("/api/files", files={"file": ("a.pdf", b"No")}).json()["detail"]
    assert in_japanese("It is damaged, or not a PDF: export it again.") in refused
    assert desk.admin.get("/api/runs/none").json()["detail"] == "There is no such run."
