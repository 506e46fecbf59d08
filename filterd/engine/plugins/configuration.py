"""From a table of the config, or a stored feed's options, to a plugin and its checked options."""

from filterd.api import Config, UsageError
from filterd.engine.scoring.rules import parse_rule
from filterd.model import Endpoint, Rule
from filterd.system.config import Section, Settings, SinkSection, SourceSection
from filterd.system.home import Home
from filterd.system.plugin_loader import Plugins, config_model, describe
from filterd.system.validation import suggest, validate


def account_of(section: Section) -> str | None:
    account = section.plugin_options.get("account") if isinstance(section, SinkSection) else None
    return account if isinstance(account, str) else None


def kept_rules(section: Section) -> list[Rule]:
    """A mail sink's `keep_in_inbox`. The host applies it, since it alone knows the rules' syntax."""
    return [parse_rule("always", text) for text in section.plugin_options.get("keep_in_inbox", ())]


class Configuration:
    def __init__(self, settings: Settings, home: Home, plugins: Plugins) -> None:
        self._settings = settings
        self._home = home
        self._plugins = plugins
        self.sources = settings.sources

    def section(self, endpoint: Endpoint) -> Section:
        if endpoint.options is not None:
            return validate(SourceSection, {"type": endpoint.type, **endpoint.options})
        sections = self._settings.sources if endpoint.kind == "source" else self._settings.sinks
        if endpoint.name not in sections:
            raise UsageError(f"The {endpoint.kind} {endpoint.name} is not in {self._home.config}.")
        return sections[endpoint.name]

    def address(self, feed: Endpoint) -> str:
        """Where a feed is fetched from now."""
        given = self.section(feed).plugin_options.get("url", "") if feed.in_config else feed.name
        return feed.moved_to or str(given)

    def plugin(self, name: str | None, section: Section) -> tuple[type, Config]:
        """The section's plugin and its checked options. `name` is its name in the config, if it is there."""
        is_sink = isinstance(section, SinkSection)
        where = f"{'sinks' if is_sink else 'sources'}.{name}" if name else ""
        try:
            plugin = self._plugins.load("sink" if is_sink else "source", section.type)
        except UsageError as error:
            raise UsageError(f"{where}.type: {error}") from None
        config = validate(
            config_model(plugin),
            section.plugin_options,
            section=where,
            folder=self._home.config_folder,
            other_keys=type(section).model_fields,
        )
        if (account := account_of(section)) and account not in self._settings.sources:
            raise UsageError(
                f"{where}.account: There is no source called {account}. {suggest(account, self._settings.sources)}"
            )
        try:
            if account:
                kept_rules(section)
        except UsageError as error:
            raise UsageError(f"{where}.keep_in_inbox: {error}") from None
        return plugin, config

    def source_options(self, type_name: str) -> set[str]:
        """The keys that a source of this type takes."""
        return {
            *SourceSection.model_fields,
            *config_model(self._plugins.load("source", type_name)).model_fields,
        }

    def check(self) -> dict[str, str]:
        """Raises UsageError for a wrong config. Returns the errors of plugins that are merely broken."""
        broken = {}
        for name, section in [*self._settings.sources.items(), *self._settings.sinks.items()]:
            try:
                self.plugin(name, section)
            except UsageError as error:
                raise UsageError(f"{self._home.config}: {error}") from None
            except Exception as error:
                broken[name] = describe(error)
        return broken
