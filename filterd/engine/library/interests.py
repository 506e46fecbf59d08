"""Adding and changing interests."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import TYPE_CHECKING, Any

from filterd.api import Item, UsageError
from filterd.engine.catalog import Catalog
from filterd.engine.delivery.outbox import Outbox
from filterd.engine.scoring import GetScoring
from filterd.engine.scoring.revising import Revising
from filterd.engine.scoring.vocabulary import Vocabulary
from filterd.kit.advice import Advice
from filterd.model import DAY, EXAMPLE, INBOX_DAYS, Clock, Interest, InterestOptions, Stored
from filterd.store.store import Store
from filterd.system.validation import validate
from filterd.text.description import only_excludes, read

if TYPE_CHECKING:
    from filterd.engine.scoring.explaining import Reading, Word

EAGERNESS = {"strict": 0.5, "picky": 1.0, "normal": 2.0, "eager": 4.0}
"""How many wrong picks one right pick is worth."""
_NAME = re.compile(r"\w(?:[^\x00-\x1f\x7f-\x9f/\\%*:]{0,48}[^\x00-\x20\x7f-\x9f/\\%*:])?")
_MAX_DESCRIPTION = 5000
_PROFILE = {"eagerness", "learner", "half_life_days", "everything", "must"}
"""The options that change what the model picks."""


@dataclass(frozen=True)
class Summary:
    interest: Interest
    waiting: int
    relevant: int
    irrelevant: int


@dataclass(frozen=True)
class Period:
    start: date
    picks: int
    relevant: int
    irrelevant: int

    @property
    def percent_right(self) -> int | None:
        judged = self.relevant + self.irrelevant
        return round(100 * self.relevant / judged) if judged else None


def _local_day(moment: float) -> date:
    return date.fromtimestamp(moment)  # noqa: DTZ012


def parse_eagerness(text: str) -> float:
    try:
        return EAGERNESS.get(text.lower()) or float(text)
    except ValueError:
        raise UsageError(
            f"The eagerness is {', '.join(EAGERNESS)}, or the number of wrong picks that one right pick is worth.",
            field="eagerness",
        ) from None


def _searches_elsewhere(before: InterestOptions, after: InterestOptions) -> bool:
    return any(getattr(before, name) != getattr(after, name) for name in ("sources", "must", "everything"))


def _may_pick_more(before: InterestOptions, after: InterestOptions) -> bool:
    """Only then is the backlog searched again, or ruling something out would fill its place."""
    added, dropped = set(after.rules) - set(before.rules), set(before.rules) - set(after.rules)
    return (
        after.eagerness > before.eagerness
        or any(rule.verdict == "always" for rule in added)
        or any(rule.verdict == "never" for rule in dropped)
    )


@dataclass
class Interests:
    _store: Store
    _clock: Clock
    _catalog: Catalog
    _vocabulary: Vocabulary
    _scoring: GetScoring
    _revising: Revising
    _outbox: Outbox

    def get(self, name: str) -> Interest:
        return self._catalog.interest(name)

    def numbered(self, number: int) -> Interest | None:
        # Not looked up by key: a number from an address may be too large for SQLite.
        return next((each for each in self._store.interests.all() if each.id == number), None)

    def names(self) -> list[str]:
        return list(self._store.interests.names().values())

    def summaries(self, *, revised: bool = True) -> list[Summary]:
        """Without `revised` it waits for no fit, and counts what the last list showed."""
        if revised:
            self._revising.follow()
        waiting = self._store.decisions.open_counts(self._clock.ago(INBOX_DAYS * DAY))
        tally = self._store.judgments.tally()
        return [
            Summary(
                each, waiting.get(each.id, 0), tally.get((each.id, True), 0), tally.get((each.id, False), 0)
            )
            for each in self._store.interests.all()
        ]

    def add(
        self, name: str, description: str, options: Mapping[str, Any] | None = None, like: Sequence[int] = ()
    ) -> Interest:
        """`like` are stored items that serve as relevant examples."""
        description, checked = self.checked(description, options or {})
        examples = [self._catalog.item(number) for number in like]
        self._require_substance(description, checked, bool(examples))
        with self._store.transaction():
            name = self.free_name(name)
            self._store.interests.add(name, description, checked)
            self._record_examples(self.get(name), examples)
        return self._search_backlog(name)

    def edit(
        self,
        name: str,
        description: str | None = None,
        options: Mapping[str, Any] | None = None,
        like: Sequence[int] = (),
    ) -> Interest:
        interest = self.get(name)
        description, checked = self.checked(
            interest.description if description is None else description, options or {}, interest.options
        )
        examples = [self._catalog.item(number) for number in like]
        taught = any(verdict.relevant for verdict in self._store.judgments.of_interest(interest.id))
        self._require_substance(description, checked, bool(examples) or taught)
        with self._store.transaction():
            before, after = (each.model_dump(include=_PROFILE) for each in (interest.options, checked))
            reworded = description != interest.description
            new_search = reworded or _searches_elsewhere(interest.options, checked)
            self._store.interests.edit(
                interest.id,
                description,
                checked,
                new_edition=reworded or before != after,
                new_search=new_search,
            )
            if new_search or _may_pick_more(interest.options, checked):
                self._store.interests.set_welcomed(self.get(name), 0)
            self._record_examples(interest, examples)
        edited = self._search_backlog(name)
        self._outbox.release_unlimited()
        return edited

    def remember_picks(self, interest: Interest) -> Callable[[], None]:
        """Gives the way back to the picks that wait now. Editing it back would search the backlog anew."""
        self._revising.follow()
        restore = self._store.waiting.remember(interest.id, self._clock.ago(INBOX_DAYS * DAY))

        def put_back() -> None:
            now = self.numbered(interest.id)
            if now and (now.description, now.options) == (interest.description, interest.options):
                restore()
                self._revising.follow()

        return put_back

    def pick_again(self, name: str) -> None:
        """Renew its first picks from the backlog, as after its first answers."""
        self._store.interests.set_welcomed(self.get(name), 0)
        self._search_backlog(name)

    def is_guessing(self, interest: Interest) -> bool:
        """Whether no judgment backs its probabilities yet."""
        return self._store.evidence.is_guessing(interest.id)

    def rename(self, name: str, new_name: str) -> None:
        with self._store.transaction():
            interest = self.get(name)
            self._store.interests.rename(interest.id, self.free_name(new_name, interest))

    def pause(self, name: str, paused: bool = True) -> None:
        self._store.interests.pause(self.get(name).id, paused)
        if not paused:
            self._search_backlog(name)

    def reset(self, name: str) -> int:
        """Withdraw all its judgments, as one act that `undo` can take back. What they saved stays saved."""
        interest = self.get(name)
        verdicts = self._store.judgments.of_interest(interest.id)
        if verdicts:
            self._keep_saved(interest)
            withdrawn = [(verdict.item, interest.id, None) for verdict in verdicts]
            self._store.judgments.record(withdrawn, "command", f"the reset of {interest.name}", self._clock())
            self._scoring().profiles.refresh([interest])
        return len(verdicts)

    def remove(self, name: str) -> None:
        """What its judgments saved stays saved, but for its example files, which go with it."""
        with self._store.transaction():
            self._keep_saved(interest := self.get(name))
            self._store.interests.remove(interest.id)
            self._store.pruning.drop_unused_example_files()

    def preview(
        self, description: str, options: Mapping[str, Any], name: str | None = None, limit: int = 10
    ) -> list[tuple[Stored, float, bool]]:
        """The best recent items for a description, with probability and whether picked. Stores nothing."""
        draft = self.draft(description, options, name)
        rejected = {each.story for each in self._store.judgments.of_interest(draft.id) if not each.relevant}
        best = [
            (self._catalog.item(number), probability, picked)
            for number, probability, picked in self._scoring().backlog.preview(draft, limit + len(rejected))
        ]
        return [each for each in best if each[0].story not in rejected][:limit]

    def draft(self, description: str, options: Mapping[str, Any], name: str | None = None) -> Interest:
        """The interest as it would be, if it were added or the one of this name were edited."""
        existing = self.get(name) if name else None
        description, checked = self.checked(description, options, existing.options if existing else None)
        return Interest(
            id=existing.id if existing else 0,
            name="",
            description=description,
            options=checked,
            paused=False,
            revision=0,
            neighbours=(),
            welcomed=0,
        )

    def scopes(self, *, single_feeds: bool = False) -> list[str]:
        """The accounts and the feed folders, with their parents, that an interest can be limited to."""
        self._catalog.register_configured()
        sources = self._store.endpoints.active("source")
        accounts = [each.name for each in sources if each.in_config]
        paths = [each.folder.split("/") for each in sources if each.folder]
        folders = {"/".join(path[: depth + 1]) for path in paths for depth in range(len(path))}
        titles = {each.title for each in sources if each.title and single_feeds}
        names = filter(None, [*accounts, *sorted(folders), *sorted(titles, key=str.casefold)])
        return ["feeds", *dict.fromkeys("feeds/" if name == "feeds" else name for name in names)]

    def record(self, interest: Interest, *, days: int, periods: int) -> list[Period]:
        """Its picks and how they were judged, in periods of so many days up to today."""
        first = _local_day(self._clock()) - timedelta(days * periods - 1)
        tallies: list[Counter[bool | None]] = [Counter() for _ in range(periods)]
        for at, verdict in self._store.decisions.history(
            interest.id, self._clock() - (days * periods + 1) * DAY
        ):
            if 0 <= (place := (_local_day(at) - first).days // days) < periods:
                tallies[place][verdict] += 1
        return [
            Period(first + timedelta(days * place), tally.total(), tally[True], tally[False])
            for place, tally in enumerate(tallies)
        ]

    def reading(self, interest: Interest) -> Reading:
        return self._scoring().explainer.reading(interest)

    def strongest_words(self, name: str) -> tuple[list[Word], list[Word]]:
        return self._scoring().explainer.strongest_words(self.get(name))

    def free_name(self, name: str, owner: Interest | None = None) -> str:
        name = unicodedata.normalize("NFC", name.strip())
        # The name becomes a mail folder and a file.
        if not _NAME.fullmatch(name) or name.casefold() == "not interested":
            raise UsageError(
                "An interest's name starts with a letter or digit, has at most 50 characters, "
                "has none of / \\ % * : and is not “Not interested”.",
                field="name",
            )
        for other in self._store.interests.all():
            if other.name.casefold() == name.casefold() and (owner is None or other.id != owner.id):
                raise UsageError(
                    f"There is already an interest called {other.name}.",
                    field="name",
                    advice=Advice.EDIT_INTEREST,
                )
        return name

    def checked(
        self, description: str, changes: Mapping[str, Any], earlier: InterestOptions | None = None
    ) -> tuple[str, InterestOptions]:
        if len(description) > _MAX_DESCRIPTION:
            raise UsageError(
                f"A description has at most {_MAX_DESCRIPTION} characters.",
                field="description",
                advice=Advice.GIVE_EXAMPLES,
            )
        if (must := changes.get("must")) is not None:
            changes = {**changes, "must": self._catalog.query(str(must)) if str(must).strip() else None}
        options = validate(InterestOptions, {**(earlier.model_dump() if earlier else {}), **changes})
        for rule in set(options.rules).difference(earlier.rules if earlier else ()):
            if rule.field == "query":
                self._catalog.query(rule.value)
        if "learner" in changes:
            self._scoring().profiles.learner(options.learner)
        for name in options.sources:
            # One that it has already may have lost its feeds, which is no reason to refuse other changes.
            if not (earlier and name in earlier.sources):
                self._catalog.scope(name, removed=False)
        return " ".join(description.encode(errors="replace").decode().split()), options

    def _require_substance(self, description: str, options: InterestOptions, has_examples: bool) -> None:
        if has_examples or options.everything:
            return
        if description and not len(self._vocabulary.analyser.count(Item(id="", text=description)).terms):
            raise UsageError(
                f"“{description}” has only numbers or very common words. Name the subject.",
                field="description",
            )
        if only_excludes(read(description, lambda phrase: 0, self._vocabulary.languages)):
            raise UsageError(
                f"“{description}” says only what to leave out. To get all the rest, begin with “everything, but”. "
                "If the words are the subject, put them in quotes.",
                field="description",
            )
        if not description and not any(rule.verdict == "always" for rule in options.rules):
            raise UsageError(
                "An interest needs a description, or something else to go by.",
                field="description",
                advice=Advice.DESCRIBE_INTEREST,
            )

    def _keep_saved(self, interest: Interest) -> None:
        states = self._store.states.of(each.item for each in self._store.judgments.of_interest(interest.id))
        self._store.states.set(
            "saved", [item for item, state in states.items() if state.saved], self._clock()
        )

    def _record_examples(self, interest: Interest, examples: Sequence[Stored]) -> None:
        if examples:
            self._store.judgments.record(
                [(example.id, interest.id, True) for example in examples],
                EXAMPLE,
                f"{len(examples)} given for {interest.name}",
                self._clock(),
            )

    def _search_backlog(self, name: str) -> Interest:
        self._scoring().backlog.welcome()
        self._scoring().profiles.refresh([self.get(name)])
        self._revising.follow()
        return self.get(name)
