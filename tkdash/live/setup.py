"""A monitor's settings, resolved against the workspace."""

from dataclasses import dataclass

from tkdash.live.feeds import Feed, open_feed
from tkdash.live.feeds.interface import Wanted
from tkdash.live.settings import Lengths, MonitorSettings, lengths, paced
from tkdash.modeling.model import Model
from tkdash.workspace.store import Workspace
from tkdash.workspace.versions import Version, Versions


@dataclass(frozen=True)
class Setup:
    workspace: Workspace
    settings: MonitorSettings
    version: Version
    model: Model
    lengths: Lengths

    @property
    def process(self) -> list[str]:
        """The tags that are assembled into rows."""
        return [tag for tag in self.model.inputs if tag not in self.model.quality]

    @property
    def tags(self) -> list[str]:
        """Those, and then the quality tags."""
        return [*self.process, *self.model.quality]

    def open_feed(self, password: str) -> Feed:
        settings = self.settings
        names = [settings.names.get(tag, tag) for tag in self.tags]
        wanted = Wanted(names, len(self.process), self.lengths, settings.timing.timezone)
        return open_feed(settings.source, wanted, password, self.workspace)


def set_up(workspace: Workspace, settings: MonitorSettings) -> Setup:
    version = Versions(workspace).in_use(settings.family)
    model, timing = workspace.model(version.id), settings.timing
    return Setup(workspace, settings, version, paced(model, settings), lengths(timing, model))
