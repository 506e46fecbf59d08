"""Queries on the page."""

import json

import pytest

from support.page import field


@pytest.mark.parametrize("path", ["/search", "/saved", "/history"])
def test_a_broken_query_stays_in_its_box_with_the_place_marked(visitor, path):
    page = visitor().get(path, query_string={"q": "<b> (tea"})
    assert page.status_code == 400
    assert 'value="&lt;b&gt; (tea"' in page.text
    assert "this bracket is never closed" in page.text
    assert '&lt;b&gt; <mark class="found">(</mark>tea' in page.text
    assert "Nothing matches" not in page.text


def test_saving_the_form_as_it_is_changes_nothing(app, visitor):
    rule = 'query:"green tea" OR\n“oolong”'
    app("interest", "add", "all", "--everything", "--must", "tea OR coffee", "--never", rule)
    before, client = app.json("interest", "show", "all"), visitor()
    assert "query:&#34;green tea&#34; OR “oolong”</textarea>" in client.get("/interests/1/edit").text
    saved = client.send("/interests/1/edit", **json.loads(field(client.get("/interests/1/edit"), "shown")))
    assert saved.status_code == 303
    assert app.json("interest", "show", "all") == before
    assert (before["must"], before["everything"]) == ("tea OR coffee", True)
