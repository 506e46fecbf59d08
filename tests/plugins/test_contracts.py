"""Every bundled plugin keeps its contract, and the contracts catch those that do not."""

import json
import mailbox
from importlib.metadata import entry_points

import feedparser
import pytest

from filterd.testing import LearnerContract, SinkContract, SourceContract
from filterd_plugins.atom import AtomSink
from filterd_plugins.command import CommandSink, CommandSource
from filterd_plugins.digest.sink import DigestSink
from filterd_plugins.feed.source import FeedSource
from filterd_plugins.imap.plugin import ImapSource
from filterd_plugins.mail.sink import MailSink
from filterd_plugins.maildir.plugin import MaildirSource
from filterd_plugins.mbox import MboxSource
from filterd_plugins.notify import NotifySink
from filterd_plugins.webhook import WebhookSink
from support.mail import message
from support.news import Story, rss


def story(title):
    return Story(title, "Some text.", title, None)


class TestFeed(SourceContract):
    plugin = FeedSource

    @pytest.fixture
    def options(self, web):
        return {"url": web.serve("/feed", rss([]))}

    @pytest.fixture
    def publish(self, web, options):
        stories = []
        return lambda title: (stories.append(story(title)), web.serve("/feed", rss(stories)))


class TestImapSource(SourceContract):
    plugin = ImapSource

    @pytest.fixture
    def options(self, account, app):
        return account.source(password_file=str(app.home / "password"))

    @pytest.fixture
    def publish(self, account):
        return lambda title: account.receive(story(title))


class TestMaildirSource(SourceContract):
    plugin = MaildirSource
    box = mailbox.Maildir

    @pytest.fixture
    def options(self, tmp_path):
        self.box(tmp_path / "box").close()
        return {"path": "box"}

    @pytest.fixture
    def publish(self, tmp_path, options):
        def add(title):
            box = self.box(tmp_path / "box")
            box.add(message(story(title)))
            box.close()

        return add


class TestMbox(TestMaildirSource):
    plugin = MboxSource
    box = mailbox.mbox


class TestCommandSource(SourceContract):
    plugin = CommandSource

    @pytest.fixture
    def options(self, tmp_path):
        (tmp_path / "items.jsonl").touch()
        return {"command": "cat items.jsonl"}

    @pytest.fixture
    def publish(self, tmp_path):
        def add(title):
            with (tmp_path / "items.jsonl").open("a") as file:
                print(json.dumps({"id": title, "title": title}), file=file)

        return add


class TestImapSink(SinkContract):
    plugin = MailSink

    @pytest.fixture
    def options(self):
        return {"account": "mail"}

    @pytest.fixture
    def sources(self, account, app):
        return {"mail": account.source(password_file=str(app.home / "password"))}

    @pytest.fixture
    def received(self, account):
        return lambda: [subject for subject, _ in account.everything().get("filterd/news", [])]


class TestMaildirSink(TestImapSink):
    @pytest.fixture
    def sources(self, tmp_path):
        mailbox.Maildir(tmp_path / "box")
        return {"mail": {"type": "maildir", "path": "box"}}

    @pytest.fixture
    def received(self, tmp_path):
        return lambda: [path.read_text() for path in tmp_path.glob("box/.filterd.news/new/*")]


class TestAtom(SinkContract):
    plugin = AtomSink

    @pytest.fixture
    def options(self):
        return {"path": "feeds"}

    @pytest.fixture
    def received(self, tmp_path):
        return lambda: [
            each.title for path in tmp_path.glob("feeds/*") for each in feedparser.parse(path).entries
        ]


class TestDigest(SinkContract):
    plugin = DigestSink
    exactly_once = False

    @pytest.fixture
    def options(self, smtp):
        return smtp.options | {"every": "week"}

    @pytest.fixture
    def received(self, smtp):
        return smtp.texts


class TestWebhook(SinkContract):
    plugin = WebhookSink
    exactly_once = False

    @pytest.fixture
    def options(self, web):
        return {"url": web.serve("/hook", b"ok")}

    @pytest.fixture
    def received(self, web):
        return lambda: [request.body.decode() for request in web.requests]


class TestNotify(TestWebhook):
    plugin = NotifySink

    @pytest.fixture
    def options(self, web):
        return {"url": web.serve("/hook", b"ok").replace("http:", "json:")}


class TestCommandSink(SinkContract):
    plugin = CommandSink
    exactly_once = False

    @pytest.fixture
    def options(self, tmp_path):
        (tmp_path / "out").touch()
        return {"command": ["tee", "-a", "out"]}

    @pytest.fixture
    def received(self, tmp_path):
        return lambda: (tmp_path / "out").read_text().splitlines()


class TestLearners(LearnerContract):
    @pytest.fixture(autouse=True, params=sorted(entry_points(group="filterd.learners").names))
    def _each_learner(self, request):
        self.plugin = entry_points(group="filterd.learners")[request.param].load()


@pytest.mark.parametrize(
    ("kind", "sound", "broken", "caught_by"),
    [
        ("source", "", "", None),
        ("sink", "", "", None),
        ("learner", "", "", None),
        ("source", "id=str(number)", "id=str(__import__('time').time_ns())", "test_ids_are_stable"),
        (
            "source",
            "            if lines",
            "            cursor['read'] = len(lines)\n            if lines",
            "never_skips",
        ),
        ("sink", "{pick.key}", "{__import__('time').time_ns()}", "after_a_crash"),
        ("learner", "4 - 18", "4 + 18", "it_prefers"),
    ],
)
def test_a_new_plugin_passes_and_a_broken_one_is_caught(app, pytester, kind, sound, broken, caught_by):
    app("plugin", "new", "my-own", "--kind", kind)
    code = pytester.path / "filterd-my-own/filterd_my_own.py"
    assert sound in code.read_text()
    code.write_text(code.read_text().replace(sound, broken))
    pytester.syspathinsert(code.parent)
    _, _, failed = (recorder := pytester.inline_run("filterd-my-own", "-p", "no:xdist")).listoutcomes()
    assert len(recorder.getcalls("pytest_runtest_call")) >= 3
    assert any(caught_by in report.nodeid for report in failed) if caught_by else not failed
