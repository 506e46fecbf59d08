"""What a server says of its entries and feeds. Servers differ in what they leave out, so most is optional."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Annotated

from pydantic import AliasChoices, AliasPath, BaseModel, BeforeValidator, Field

from filterd.api import Enclosure, Item

_LONG_ID = "tag:google.com,2005:reader/item/"
# FreshRSS sends these in full width, since some apps read titles as HTML.
_NARROW = str.maketrans("＆＜＞", "&<>")
_YEAR_9999 = 253_370_764_800


def long_id(entry_id: str) -> str:
    """The one form that every server reads alike. filterd keeps IDs in decimal, as lists give them."""
    return f"{_LONG_ID}{int(entry_id):016x}"


def _decimal(given: object) -> str:
    text = str(given)
    return str((int(text.removeprefix(_LONG_ID), 16) if text.startswith(_LONG_ID) else int(text)) % 2**64)


class Reference(BaseModel):
    id: Annotated[str, BeforeValidator(_decimal)]


class Tag(BaseModel):
    id: str
    type: str | None = None

    @property
    def name(self) -> str:
        return self.id.partition("/label/")[2]


class Subscription(BaseModel):
    id: str
    title: str | None = None
    categories: list[Tag] | None = None


class _File(BaseModel):
    url: str = Field(default="", validation_alias=AliasChoices("href", "url"))
    type: str | None = None
    length: int | None = None


class Entry(Reference):
    title: str | None = None
    author: str | None = None
    published: float | None = None
    arrived_ms: int | None = Field(default=None, validation_alias="crawlTimeMsec")
    """When the server got it."""
    link: str | None = Field(
        default=None,
        validation_alias=AliasChoices(AliasPath("canonical", 0, "href"), AliasPath("alternate", 0, "href")),
    )
    html: str | None = Field(
        default=None,
        validation_alias=AliasChoices(AliasPath("content", "content"), AliasPath("summary", "content")),
    )
    feed: str = Field(default="", validation_alias=AliasPath("origin", "streamId"))
    categories: list[str] = []
    enclosure: list[_File] | None = None

    @property
    def is_read(self) -> bool:
        return "state/com.google/read" in self._marks

    @property
    def is_starred(self) -> bool:
        return "state/com.google/starred" in self._marks

    def has_label(self, name: str) -> bool:
        return f"label/{name}".casefold() in map(str.casefold, self._marks)

    @property
    def _marks(self) -> list[str]:
        """Its states and labels, without the user's number in front."""
        return [each.split("/", 2)[-1] for each in self.categories if each.startswith("user/")]

    def as_item(self, feeds: Mapping[str, Subscription], *, backlog: bool) -> Item:
        feed = feeds.get(self.feed) or Subscription(id=self.feed)
        facets = {
            "feed": [(feed.title or feed.id).translate(_NARROW)],
            "folder": [each.name for each in feed.categories or ()],
            # Only the publisher's. Labels may be filterd's own, which must teach nothing.
            "tag": [each for each in self.categories if not each.startswith("user/")],
        }
        files = [Enclosure(url=f.url, type=f.type or "", size=f.length) for f in self.enclosure or ()]
        seconds = self.published or 0
        return Item(
            id=self.id,
            title=(self.title or "").translate(_NARROW),
            html=self.html,
            url=self.link,
            author=self.author and self.author.translate(_NARROW),
            published=datetime.fromtimestamp(seconds, UTC) if 0 < seconds < _YEAR_9999 else None,
            facets={name: values for name, values in facets.items() if any(values)},
            backlog=backlog,
            enclosures=[each for each in files if not each.type.startswith("image")],
            image=next((each.url for each in files if each.type.startswith("image")), None),
        )
