"""What the editor remembers of a draft. It stays on the server, so a reload loses nothing."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np

from veilflow.components.memory import EDITOR, size_of
from veilflow.components.pages import Request
from veilflow.components.routes.scene import Frame
from veilflow.components.routes.street_map import frame_around
from veilflow.components.workspace import Workspace
from veilflow.core.analysis.networks import counted_network
from veilflow.core.dataset import Dataset
from veilflow.core.routes.drafts import Draft, check_size, empty_draft
from veilflow.core.routes.street_counts import StreetCounts

MOST_STEPS = 200
MOST_HISTORY_BYTES = 10**8
NEW_NAME = "New network"
_COPY = " (edited)"


@dataclass(frozen=True)
class History:
    """`typing` names the box of the last edit: the keystrokes in one box are undone as one."""

    now: Draft
    past: tuple[Draft, ...] = ()
    future: tuple[Draft, ...] = ()
    typing: Hashable = None

    def then(self, draft: Draft, typing: Hashable = None) -> "History":
        if typing is not None and typing == self.typing:
            return replace(self, now=draft)
        steps = min(MOST_STEPS, 1 + MOST_HISTORY_BYTES // (1 + size_of(draft)))
        return History(draft, (*self.past, self.now)[-steps:], (), typing)

    def undone(self) -> "History":
        if not self.past:
            return self
        return History(self.past[-1], self.past[:-1], (self.now, *self.future))

    def redone(self) -> "History":
        if not self.future:
            return self
        return History(self.future[0], (*self.past, self.now), self.future[1:])


@dataclass(kw_only=True)
class Editor:
    """One is shared by all the versions of a draft. `junction` or `link` is the selection's id.

    `refusal` and `file` wait here for the next answer.
    """

    blank: Dataset
    frame: Frame
    history: History
    saved: Draft
    mode: str
    key: str | None = None
    junction: str | None = None
    link: str | None = None
    refusal: str = ""
    file: bytes | None = None

    @property
    def draft(self) -> Draft:
        return self.history.now

    def select(self, *, junction: int | None = None, link: int | None = None) -> None:
        network = self.draft.network
        self.junction = None if junction is None else network.junctions[junction]
        self.link = None if link is None else network.links[link]
        self.history = replace(self.history, typing=None)

    def selection(self) -> tuple[int | None, int | None]:
        """The numbers of the selected junction and link, if the draft still has them."""
        junctions = self.draft.network.junctions
        junction = junctions.index(self.junction) if self.junction in junctions else None
        return junction, self.draft.network.link_index.get(self.link or "")

    def keep(self, history: History, workspace: Workspace) -> None:
        """Make this history's draft the workspace's data, or raise and change nothing."""
        data = replace(self.blank, network=history.now.network, periods=history.now.periods)
        data.derive(EDITOR, lambda: self)
        self.key = workspace.add(data, self.key, unsaved=history.now is not self.saved)
        self.history = history


def editor_of(data: Dataset) -> Editor | None:
    return data.derive(EDITOR, lambda: None)


def period_of(draft: Draft, label: str) -> int | None:
    """The period whose counts are typed. None if there are several, and none is picked."""
    labels = [counts.period for counts in draft.periods]
    return 0 if len(labels) == 1 else labels.index(label) if label in labels else None


def new_editor(request: Request) -> Editor:
    blank = Dataset(name=_unused(NEW_NAME, request))
    return _opened(request, blank, empty_draft(), Frame(), "street")


def editor_on_copy(request: Request) -> Editor:
    data = request.data
    network, periods = counted_network(data)
    check_size(network)
    if network.xy is None:
        from veilflow.components.routes.placement import spread_out

        xy = spread_out(network.tail, network.head, len(network.junctions))
        network = replace(network, xy=xy, bends=None, crs=None)
    draft = Draft(network, periods or (StreetCounts(volume=np.full(len(network.links), np.nan)),))
    name = _unused(data.name.partition(_COPY)[0] + _COPY, request)
    blank = Dataset(name=name, about=data.about, simulated=data.simulated)
    return _opened(request, blank, draft, frame_around(network), "select")


def _opened(request: Request, blank: Dataset, draft: Draft, frame: Frame, mode: str) -> Editor:
    editor = Editor(blank=blank, frame=frame, history=History(draft), saved=draft, mode=mode)
    editor.keep(editor.history, request.workspace)
    return editor


def _unused(name: str, request: Request) -> str:
    taken = set(request.workspace.choices("routes").values())
    names = (name, *(f"{name} {number}" for number in range(2, len(taken) + 2)))
    return next(one for one in names if one not in taken)
