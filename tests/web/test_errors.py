"""One error has words for the commands and for the page."""

import pickle

import pytest

from filterd.api import UsageError
from filterd.kit.advice import Advice
from filterd.model import InterestOptions
from filterd.system.validation import validate
from filterd.web.messages import for_the_page


@pytest.mark.parametrize("advice", Advice)
def test_the_page_names_no_command_even_for_an_error_from_a_worker(advice):
    error = pickle.loads(pickle.dumps(UsageError("It is wrong.", field="name", advice=advice)))
    assert (str(error), error.field) == (f"It is wrong. {advice}", "name")
    assert for_the_page(error).startswith("It is wrong.")
    assert not any(mark in for_the_page(error) for mark in ("filterd", "--", "`"))


def test_what_the_user_typed_is_not_taken_for_advice():
    typed = f"There is no interest called per_day: {Advice.EDIT_INTEREST}"
    assert for_the_page(UsageError(typed)) == typed


def test_an_invalid_option_has_its_key_or_its_label():
    with pytest.raises(UsageError, match=r"^per_day: ") as raised:
        validate(InterestOptions, {"per_day": "many"})
    error = pickle.loads(pickle.dumps(raised.value))
    assert error.field == "per_day"
    assert for_the_page(error).startswith("The daily limit: ")


@pytest.mark.parametrize(
    ("name", "description", "field"),
    [("coffee", "beans", "name"), ("a/b", "beans", "name"), ("tea", "", "description")],
)
def test_a_refused_interest_names_its_field(app, name, description, field):
    with app.library() as filterd:
        filterd.interests.add("coffee", "coffee prices", {})
        with pytest.raises(UsageError) as raised:
            filterd.interests.add(name, description, {})
    assert raised.value.field == field
