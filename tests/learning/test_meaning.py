"""The `semantic` extra, with the real default model."""

import shutil
from dataclasses import replace

import pytest

from filterd.system import embedding
from filterd.system.config import DEFAULT_MODEL
from learning.topics import made_up_stream, write_stream

UNSAID = "The crew capsule reached orbit after a flawless rocket launch, and the astronauts docked with the station."


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """The default model, as a folder."""
    folder = tmp_path_factory.mktemp("model")
    for file in embedding._files(DEFAULT_MODEL, folder, None):
        shutil.copy(file, folder)
    return str(folder)


@pytest.fixture
def embedded(monkeypatch):
    texts, original = [], embedding.Embedder.embed
    monkeypatch.setattr(
        embedding.Embedder, "embed", lambda self, item: (texts.append(item.title), original(self, item))[1]
    )
    return texts


@pytest.mark.parametrize("enabled", [True, False])
def test_space_finds_a_story_that_says_only_orbit_and_launch(app, news, model, enabled):
    app.configure(semantic={"model": model, "enabled": enabled})
    app("feed", "add", app.publish(stories := news.backlog(60)))
    app("interest", "add", "space", "space")
    app("done", "--all")
    story = replace(news.about("rail"), title="Rocket launch reaches orbit", text=UNSAID)
    app.publish([*stories, story, *news.dull(10)])
    app.cycle()
    assert app.picks() == [story.title] * enabled
    assert ("(its meaning)" in app("why", app.id_of(story)).out) == enabled


def test_each_item_is_embedded_once_and_switching_loses_no_judgment(
    app, feed, news, model, embedded, tmp_path
):
    story = feed(news.about("coffee"))
    app("mark", "relevant", number := app.id_of(story))

    def probability(**semantic):
        app.configure(**{"semantic": semantic} if semantic else {})
        app.cycle()
        assert app.verdicts() == {(story.title, "coffee", True)}
        return app.json("why", number)["interests"][0]["probability"]

    words, meaning = probability(), probability(model=model)
    assert (probability(), probability(model=model)) == (words, meaning) and words != meaning
    feed(news.about("space"))
    assert sorted(filter(None, embedded)) == sorted(item["title"] for item in app.items())
    embedded.clear()
    probability(model=str(shutil.copytree(model, tmp_path / "another")))
    assert len(list(filter(None, embedded))) == 32


def test_without_its_model_it_says_so_and_goes_on_with_words(app, feed, news, model, tmp_path):
    app.configure(semantic={"model": str(folder := shutil.copytree(model, tmp_path / "copy"))})
    app.cycle()
    (folder / "model_quantized.onnx").write_bytes(b"half a download")
    assert feed(news.about("coffee")).title in app.picks()
    assert "words alone" in app("status").out
    shutil.copytree(model, folder, dirs_exist_ok=True)
    app.cycle()
    assert "words alone" not in app("status").out


def test_replay_takes_the_model_by_name(app, tmp_path):
    stream = write_stream(made_up_stream(size=130, backlog=80), tmp_path / "stream")
    with_meaning = app.json("replay", stream, "--semantic", "--reader", "stars")
    assert with_meaning["model"] == DEFAULT_MODEL and with_meaning["t11su"] > 0.5
    assert "no such folder" in app("replay", stream, "--semantic", "--model", "./none", status=1).err
