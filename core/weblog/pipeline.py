"""Page views to sessions by Wu and Xiao's section 2, with what each step did.

The work is done partition by partition, in `clients` and `visits`. What must be judged on the whole
log, such as whether one address is a proxy, is judged here from counts that add up.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from veilflow.core.partitions import Held, Workers
from veilflow.core.results import counted, listing, percent
from veilflow.core.weblog import clients
from veilflow.core.weblog.parameters import LogOptions
from veilflow.core.weblog.steps import Step
from veilflow.core.weblog.views import Fates, dealt_by_client
from veilflow.core.weblog.visitors import are_fleeting, is_crowd


@dataclass(eq=False)
class Run:
    """The partitions as they stand, and what the steps so far have found.

    With `fates`, a byte for each line of the logs, the robots' lines are marked there.
    """

    workers: Workers
    options: LogOptions
    fates: Fates | None
    parts: list[Held] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    people: Counter[str] = field(default_factory=Counter)
    hosts: Counter[bytes] = field(default_factory=Counter)
    crowded: set[bytes] = field(default_factory=set)

    @property
    def by_address(self) -> bool:
        return self.options.visitors == "address" or not self.people["with_agent"]


def drop_robots(run: Run, batches: list[tuple[Held, int]]) -> None:
    """Step 2. It empties `batches`, where each has the number of lines before its file."""
    workers, options, title = run.workers, run.options, "Finding robots"
    hands = workers.parts_for(sum(batch.nbytes for batch, _ in batches))
    jobs = [(*group, hands, options) for group in _grouped(batches, hands)]
    batches.clear()
    pieces = workers.deal("Sorting by visitor", dealt_by_client, jobs)
    del jobs
    run.parts, censuses = workers.change(title, clients.screened, pieces, options)
    del pieces
    before, proxy = total(census.counts for census in censuses), None
    if options.robots == "drop":
        addresses = {address for census in censuses for address in census.crowded}
        for address, crowd in _crowds(run, addresses, before["in_play"]).items():
            proxy = address if crowd["clients"] > 1 or crowd["without_agent"] else None
    run.parts, verdicts = workers.change(
        title, clients.without_robots, run.parts, proxy, options, run.fates is not None
    )
    for verdict in verdicts:
        run.people.update(verdict.counts)
        run.hosts.update(verdict.hosts)
        run.crowded.update(verdict.crowded)
        if run.fates is not None and verdict.robots:
            lines, fates = verdict.robots
            run.fates[lines] = fates
    summary = {
        "keep": "Robots are kept.",
        "agent": "Robots are known by their agent.",
        "drop": "Robots are known by their agent, or by asking for robots.txt.",
    }[options.robots]
    if options.robots == "drop" and (pace := options.robot_pace):
        summary += f" So is a client that views over {counted(pace, 'page')} in a minute."
    if options.robots != "keep" and before["views"] and not before["with_agent"]:
        summary += " This log has no agents."
    dropped = {reason: run.people[reason] for reason in ("robot", "behaviour")}
    found = {"robots": run.people["robots"]}
    run.steps.append(
        Step(name="robots", taken=before["views"], summary=summary, dropped=dropped, found=found)
    )


def find_visitors(run: Run) -> bool:
    """Step 3: each partition gets all the views of its visitors. True if session ids are used."""
    options, people, by_id = run.options, run.people, False
    if people["with_id"]:
        title = "Finding visitors"
        jobs = [(part, run.by_address, len(run.parts), options) for part in run.parts]
        pieces = run.workers.deal(title, clients.dealt_by_visitor, jobs)
        parts, ids = run.workers.change(title, clients.regrouped, pieces)
        holders = people["addresses_with_id" if run.by_address else "clients_with_id"]
        by_id = bool(options.session_keys) or not are_fleeting(sum(ids), people["with_id"], holders)
        if by_id:
            run.parts = parts
        else:
            run.notices.append(
                "The session ids change with nearly every request, so they are not used. "
                "Name a lasting cookie in session_keys."
            )
    elif options.session_keys and options.visitors == "auto":
        keys = listing(options.session_keys)
        run.notices.append(f"No page view has a cookie or URL parameter named {keys}.")
    for crowd in _crowds(run, run.crowded, people["views"]).values():
        if (mixed := crowd["without_id" if by_id else "views"] / people["views"]) > 0.5:
            run.notices.append(
                f"{percent(mixed)} of the page views come from one address, so visitors cannot "
                "be told apart and their sessions may be mixed. If the server is behind a proxy, "
                "log the X-Forwarded-For header or a session cookie."
            )
    return by_id


def total(counts: Iterable[Counter[str]]) -> Counter[str]:
    return sum(counts, Counter[str]())


def _crowds(run: Run, addresses: set[bytes], views: int) -> dict[bytes, Counter[str]]:
    """The address that nearly all views share, if any. It does so in some partition as well."""
    if not addresses:
        return {}
    found = list(run.workers.ask("Looking for a proxy", clients.crowds, run.parts, addresses))
    totals = {address: total(crowds[address] for crowds in found) for address in addresses}
    return {address: crowd for address, crowd in totals.items() if is_crowd(crowd["views"], views)}


def _grouped(
    batches: Sequence[tuple[Held, int]], groups: int
) -> Iterable[tuple[list[Held], list[int]]]:
    """Neighbours go together, or many small files would each be cut into many pieces."""
    most = sum(batch.nbytes for batch, _ in batches) / groups
    held: list[Held] = []
    starts: list[int] = []
    size = 0
    for batch, start in batches:
        if held and size + batch.nbytes > most:
            yield held, starts
            held, starts, size = [], [], 0
        held.append(batch)
        starts.append(start)
        size += batch.nbytes
    yield held, starts
