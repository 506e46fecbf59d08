from contextlib import ExitStack

import pytest

from filterd.web.app import create_app

STATE = "user/-/state/com.google/"


class FeedApp:
    """Speaks the Google Reader API to the server in this process."""

    def __init__(self, client, login):
        self.client, self.login = client, login
        answer = client.post(
            "/accounts/ClientLogin", data={"Email": login["user"], "Passwd": login["password"]}
        )
        self.session = dict(line.split("=") for line in answer.text.splitlines())
        self.headers = {"Authorization": f"GoogleLogin auth={self.session['Auth']}"}

    def get(self, path, status=200, **query):
        answer = self.client.get(f"/reader/api/0/{path}", query_string=query, headers=self.headers)
        assert answer.status_code == status, answer.text
        return answer.json if answer.is_json else answer.text

    def post(self, path, status=200, **form):
        answer = self.client.post(f"/reader/api/0/{path}", data=form, headers=self.headers)
        assert answer.status_code == status, answer.text
        return answer.json if answer.is_json else answer.text

    def ids(self, stream=f"{STATE}reading-list", **query):
        return [int(each["id"]) for each in self.get("stream/items/ids", s=stream, **query)["itemRefs"]]

    def unread(self):
        return set(self.ids(xt=f"{STATE}read"))

    def starred(self):
        return set(self.ids(f"{STATE}starred"))

    def contents(self, *numbers):
        return self.post("stream/items/contents", i=list(numbers))["items"]

    def tag(self, numbers, status=200, **changes):
        return self.post(
            "edit-tag", status, i=numbers, **{key: STATE + name for key, name in changes.items()}
        )

    def feeds(self):
        return {each["title"]: each["id"] for each in self.get("subscription/list")["subscriptions"]}


@pytest.fixture
def connect(app):
    """Makes a login with these options, and gives an app that is logged in."""
    with ExitStack() as stack:

        def start(name="phone", *options):
            login = app.json("app", "add", name, *options)
            return FeedApp(create_app(stack.enter_context(app.library())).test_client(), login)

        yield start
