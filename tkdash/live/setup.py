"""A monitor's settings, resolved against the workspace."""

from dataclasses import dataclass
from functools import cached_property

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

    @cached_property
    def process(self) -> list[str]:
        """The tags that are assembled into rows, those first that the model cannot do without."""
        model = self.model
        tags = dict.fromkeys([*model.sources, *model.inputs])
        return [tag for tag in tags if tag not in model.quality and tag not in model.calculated]

    @cached_property
    def quality(self) -> list[str]:
        return [tag for tag in self.model.quality if tag not in self.model.calculated]

    @cached_property
    def tags(self) -> list[str]:
        return [*self.process, *self.quality]

    def open_feed(self, password: str) -> Feed:
        settings = self.settings
        names = [settings.names.get(tag, tag) for tag in self.tags]
        wanted = Wanted(names, len(self.process), self.lengths, settings.timing.timezone)
        return open_feed(settings.source, wanted, password, self.workspace)


def set_up(workspace: Workspace, settings: MonitorSettings) -> Setup:
    version = Versions(workspace).in_use(settings.family)
    model, timing = workspace.model(version.id), settings.timing
    return Setup(workspace, settings, version, paced(model, settings), lengths(timing, model))
