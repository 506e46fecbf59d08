"""Which entries of a feed are new.

The GUID, the link and the title each fail somewhere as an identity, so an entry is weighed against
the earlier ones that share any of them. An item's ID is the hashes of its five traits in a row, which
lets a pruned item still be recognised.

Another release may have read any of the traits differently. So an entry that may have been there at that
release's last reading is weighed more leniently, whatever the difference is: see `Identifier._read_before`.
"""

import base64
import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import time, timedelta
from functools import lru_cache
from itertools import dropwhile
from operator import itemgetter
from typing import NamedTuple, Self

from filterd.api import Item, State
from filterd.kit.similarity import differs_by_typos, overlap, same_story, tokens
from filterd.kit.urls import canonical, is_web

_WIDTH = 7
_ABSENT = "." * _WIDTH
_cut_into_traits = itemgetter(*(slice(start, start + _WIDTH) for start in range(0, 5 * _WIDTH, _WIDTH)))
_KEPT_PER_KEY = 6
_SUBSTANTIAL = 20
# Preprint servers number a paper's revisions: 2401.01234v2, hep-th/9901001v3, 2024.01.02.573901v2.
_REVISION = re.compile(r"v(?:(?<=\d\.\d{4}v)|(?<=\d\.\d{5}v)|(?<=\d{6}v))\d+(?=$|[?#./])")
_ONLY_TAGS = re.compile(r"(?:<[^<>]*+>|\s++)*+")
_QUOTED_NAME = re.compile(r"""(?<![^/"'\s])[^/"'\s]++(?=["'])""")
# A page that is rewritten every day is news each time. One that is changed sooner has been edited.
_EDITED_WITHIN = timedelta(hours=12)
_MOST_UNLABELLED = 50


class Traits(NamedTuple):
    guid: str
    link: str
    """Without the host, which may change."""
    title: str
    body: str
    date: str

    @classmethod
    def of(cls, entry: Item) -> Self:
        guid = entry.id or entry.discussion or ""
        guid = canonical(guid) if is_web(guid) else guid
        # A comic's entries differ only in their pictures.
        body = entry.text
        if entry.html and (not body or _ONLY_TAGS.fullmatch(entry.html)):
            body = " ".join(_QUOTED_NAME.findall(entry.html))
        values = (
            _REVISION.sub("", guid),
            _REVISION.sub("", _path(entry.url)),
            " ".join(entry.title.casefold().split()),
            " ".join(body.casefold().split()),
            entry.published.isoformat() if entry.published else "",
        )
        return cls(*map(_hash, values))

    @classmethod
    def parse(cls, item_id: str) -> Self:
        return cls(*_cut_into_traits(item_id))

    @property
    def id(self) -> str:
        return "".join(self)

    @property
    def content(self) -> str:
        return self.title + self.body

    @property
    def keys(self) -> tuple[str, ...]:
        return _keys(self)


class Upgrade(NamedTuple):
    """When another release last read the feed."""

    at: float
    is_first_reading_since: bool = False
    is_same_document: bool = False


@dataclass(frozen=True)
class Sorted:
    new: list[Item]
    """With their permanent IDs."""
    ids: dict[Traits, str]
    """Of all that the feed lists now."""

    @property
    def listed(self) -> list[str]:
        return sorted(set(self.ids.values()))


class Identifier:
    def __init__(
        self,
        state: State,
        recall: Callable[[str], Item | None],
        listed_before: Sequence[str],
        upgrade: Upgrade | None = None,
    ) -> None:
        self._state = state
        self._recall = recall
        self._before = set(listed_before)
        self._shared: set[str] = set()
        self._upgrade = upgrade

    def sort(
        self, entries: Sequence[Item], described: Iterable[Traits] = (), known: Mapping[Traits, str] = {}
    ) -> Sorted:
        """`described` are the entries' traits, if they are at hand. `known` has the IDs of unchanged entries."""
        pairs = zip(described or map(Traits.of, entries), entries, strict=True)
        pending = dict(
            self._distinct((traits, entry) for traits, entry in pairs if traits in known or _has_any(entry))
        )
        today = list(pending)
        ids: dict[Traits, str] = {}
        claimed: set[str] = set()

        def claim(traits: Traits, stored: str) -> None:
            ids[traits] = stored
            claimed.add(stored)
            del pending[traits]

        # An earlier item can be only one of today's entries, so the surest matches choose first.
        for traits in today:
            stored = known.get(traits) or (
                traits.id if self._is_stored(traits) else self._state.get(f"={traits.id}")
            )
            if stored:
                claim(traits, stored)
        unclaimed_before = sorted(self._before - claimed)[:_MOST_UNLABELLED]
        candidates = {traits: self._candidates(traits, unclaimed_before) for traits in pending}
        for same in (self._only_relabelled, self._edited):
            for traits, entry in list(pending.items()):
                unclaimed = (earlier for earlier in candidates[traits] if earlier.id not in claimed)
                if match := next((earlier for earlier in unclaimed if same(traits, earlier, entry)), None):
                    claim(traits, match.id)
                    self._index(traits.keys, match.id)
        if self._upgrade:
            for traits, stored in self._read_before(self._upgrade, today, pending, claimed).items():
                claim(traits, stored)
                self._state.set(f"={traits.id}", stored)
                self._index(traits.keys, stored)
        new = [replace(entry, id=traits.id) for traits, entry in pending.items()]
        return Sorted(new, ids | {traits: traits.id for traits in pending})

    def remember(self, item: Item) -> None:
        self._index(Traits.parse(item.id).keys, item.id)

    def _read_before(
        self, upgrade: Upgrade, today: list[Traits], pending: dict[Traits, Item], claimed: set[str]
    ) -> dict[Traits, str]:
        """The IDs that another release gave to entries that look new.

        An entry that is not dated after the upgrade is an unclaimed item if more speaks for that than against
        it. Where nothing speaks either way, its place does: below an old entry, or at the end of the feed.
        """
        first = upgrade.is_first_reading_since
        vanished = [Traits.parse(each) for each in sorted(self._before - claimed)] if first else []
        with_trait = defaultdict(list)
        for earlier in vanished:
            for trait in enumerate(earlier):
                with_trait[trait].append(earlier)
        uses = Counter(trait for traits in today for trait in enumerate(traits))
        taken, found = set(claimed), {}
        # A trait that several entries have tells none of them apart.
        unknown = {
            ours: [trait for trait in enumerate(ours) if trait[1] != _ABSENT and uses[trait] == 1]
            for ours, entry in pending.items()
            if _was_there(entry, upgrade)
        }
        for ours, own in unknown.items():
            others = self._candidates(ours, []) + [with_trait[t][0] for t in own if len(with_trait[t]) == 1]
            weights = {each.id: self._evidence(ours, each, own) for each in others if each.id not in taken}
            if max(weights.values(), default=0) > 0:
                found[ours] = max(weights, key=weights.__getitem__)
                taken.add(found[ours])
        left = [each for each in vanished if each.id not in taken]
        below = set(dropwhile(lambda each: each in pending and each not in found, today)) or set(today)
        for ours in reversed([each for each in unknown if each not in found]):
            if upgrade.is_same_document:
                found[ours] = ours.id
            elif left and ours in below and self._evidence(ours, left[-1], unknown[ours]) >= 0:
                found[ours] = left.pop().id
        return found

    def _evidence(self, ours: Traits, theirs: Traits, own: list[tuple[int, str]]) -> int:
        """One for each of its `own` traits that is alike, and minus one for a GUID or a link that is not.

        Under one GUID, the link may differ: an entry can offer several.
        """
        alike = sum(theirs[place] == value for place, value in own if place >= 2)
        if self._agree(ours, theirs, "guid"):
            return alike + 1
        for label in ("guid", "link"):
            if self._trusted(ours, label) and getattr(theirs, label) != _ABSENT:
                alike += 1 if self._agree(ours, theirs, label) else -1
        return alike

    def _is_stored(self, traits: Traits) -> bool:
        # A new feed has no need to ask the store about every entry.
        may_be = self._before or self._state.get(traits.keys[-1])
        return traits.id in self._before or bool(may_be and self._recall(traits.id))

    def _index(self, keys: Iterable[str], item_id: str) -> None:
        for key in keys:
            if item_id not in (ids := self._state.get(key) or []):
                self._state.set(key, [*ids, item_id][-_KEPT_PER_KEY:])

    def _distinct(self, entries: Iterable[tuple[Traits, Item]]) -> Iterator[tuple[Traits, Item]]:
        """Leaves out entries that the feed lists twice, and notes the GUIDs and links that several share."""
        described = [
            (traits, entry, "" if _is_revision(entry) else traits.content) for traits, entry in entries
        ]
        links = Counter(traits.link for traits, _, _ in described)
        contents = defaultdict(set)
        for traits, _, content in described:
            for key in (f"g{traits.guid}", f"l{traits.link}"):
                contents[key].add(content)
        self._shared = {key for key, found in contents.items() if len(found) > 1}
        met: set[object] = set()
        for traits, entry, content in described:
            # Two listings of one entry have the same link, so most need no comparing.
            if links[traits.link] == 1:
                yield traits, entry
                continue
            marks: set[object] = {(traits.guid, canonical(entry.url or ""), traits.content, traits.date)}
            if traits.guid != _ABSENT and f"g{traits.guid}" not in self._shared:
                marks.add((traits.guid, traits.link, content))
            if traits.link != _ABSENT and f"l{traits.link}" not in self._shared:
                marks.add((canonical(_REVISION.sub("", entry.url or "")), content, content and traits.date))
            if met.isdisjoint(marks):
                yield traits, entry
            met |= marks

    def _candidates(self, traits: Traits, unclaimed_before: list[str]) -> list[Traits]:
        ids: list[str] = []
        for key in traits.keys:
            earlier = self._state.get(key) or []
            if len(earlier) > 2:
                self._shared.add(key)
            ids += reversed(earlier)
        if self._unlabelled(traits):
            ids += unclaimed_before
        return sorted(map(Traits.parse, dict.fromkeys(ids)), key=lambda earlier: earlier.date != traits.date)

    def _trusted(self, traits: Traits, trait: str) -> bool:
        value = getattr(traits, trait)
        return value != _ABSENT and trait[0] + value not in self._shared

    def _unlabelled(self, traits: Traits) -> bool:
        return not self._trusted(traits, "guid") and not self._trusted(traits, "link")

    def _agree(self, ours: Traits, theirs: Traits, trait: str) -> bool:
        return self._trusted(ours, trait) and self._has_had(theirs, trait[0] + getattr(ours, trait))

    def _has_had(self, earlier: Traits, key: str) -> bool:
        """An ID keeps the traits that its entry first had. The index knows the later ones too."""
        return key in earlier.keys or earlier.id in (self._state.get(key) or ())

    def _only_relabelled(self, ours: Traits, theirs: Traits, entry: Item) -> bool:
        if not self._has_had(theirs, ours.keys[-1]):
            return False
        if self._agree(ours, theirs, "guid") or self._agree(ours, theirs, "link"):
            return True
        # With every label changed, only the date tells a migrated entry from the same notice given again.
        has_words = ours.content != _ABSENT * 2
        replaces_it = theirs.id in self._before and len(tokens(entry.text)) >= _SUBSTANTIAL
        same_labels = (ours.guid, ours.link) == (theirs.guid, theirs.link)
        return same_labels or replaces_it or (has_words and ours.date == theirs.date)

    def _edited(self, ours: Traits, theirs: Traits, entry: Item) -> bool:
        same_guid, same_link = self._agree(ours, theirs, "guid"), self._agree(ours, theirs, "link")
        if (same_guid or same_link) and _is_revision(entry):
            return True
        if not (same_guid or same_link or self._unlabelled(ours)):
            return False
        stored = self._recall(theirs.id) or Item(id="")
        body, old_body = tokens(entry.text), tokens(stored.text)
        title_kept = ours.title == theirs.title or differs_by_typos(tokens(entry.title), tokens(stored.title))
        body_kept = ours.body == theirs.body or differs_by_typos(body, old_body)
        same_date, dated = ours.date == theirs.date, ours.date != _ABSENT
        retold = len(body) >= _SUBSTANTIAL and (body_kept or same_story(body, old_body))
        if not (same_guid or same_link):
            return same_date and (retold or (title_kept and body_kept and dated))
        # A moderator may change a post's title and link, but not the moment at which it was made.
        same_moment = same_date and entry.published is not None and entry.published.time() != time()
        if same_guid and entry.discussion and (same_date or entry.discussion == stored.discussion):
            return True
        if retold or (same_moment and (same_guid or (body_kept and not entry.id))):
            return True
        named_alike = same_guid or ours.guid == theirs.guid
        if same_guid and ours.link == theirs.link and _is_soon_after(entry, stored):
            words, old_words = set(tokens(entry.title.casefold())), set(tokens(stored.title.casefold()))
            if title_kept or (words and old_words and (words <= old_words or old_words <= words)):
                return True
        if title_kept and ours.title != _ABSENT:
            return body_kept or (named_alike and (same_date or overlap(body, old_body) >= 0.5))
        return (title_kept and body_kept) or (same_guid and same_link and same_date and dated)


@lru_cache(maxsize=256)
def _keys(traits: Traits) -> tuple[str, ...]:
    named = (("g", traits.guid), ("l", traits.link), ("c", _hash(traits.content)))
    return tuple(kind + value for kind, value in named if value != _ABSENT)


def _has_any(entry: Item) -> bool:
    return bool(entry.title or entry.text or entry.url or entry.html)


def _was_there(entry: Item, upgrade: Upgrade) -> bool:
    """Whether it may have been."""
    if upgrade.is_same_document or not (date := entry.published):
        return upgrade.is_first_reading_since
    return date.timestamp() <= upgrade.at


def _is_soon_after(entry: Item, stored: Item) -> bool:
    if not entry.published or not stored.published:
        return False
    return abs(entry.published - stored.published) < _EDITED_WITHIN


def _is_revision(entry: Item) -> bool:
    return bool(_REVISION.search(entry.id) or _REVISION.search(entry.url or ""))


def _path(url: str | None) -> str:
    address = canonical(url or "")
    return address[found.start() :] if (found := re.search("[/?#]", address)) else address and "/"


def _hash(text: str) -> str:
    if not text:
        return _ABSENT
    digest = hashlib.blake2b(text.encode(errors="replace"), digest_size=6).digest()
    return base64.urlsafe_b64encode(digest).decode()[:_WIDTH]
