"""Evidence as a diagram of its own, or marked on that of the state space."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from itertools import islice
from typing import NamedTuple

from maudlin.engine.base.results import count
from maudlin.engine.reporting.evidence.story import Chapter, Fold, Row, Story, name_of
from maudlin.engine.reporting.pictures.diagram import Diagram, Edge, Mark, Node, Step
from maudlin.engine.reporting.pictures.graphs import View
from maudlin.engine.reporting.pictures.rendering import MOST_EDGES, PAGE_NODES
from maudlin.engine.statespace.space import StateSpace

# A graph of this many edges is shown whole around a trace; a larger one gives as many neighbours.
SURROUNDINGS = 60
NEIGHBOURS = 6  # of one state
MOST_CHANGES = 4
# Longer terms are drawn only at the start and at landmarks; elsewhere the changes say more.
SHORT_TERM = 80


class Arrival(NamedTuple):
    """A row, and the one before it. That is its source, or the last one before `skipped` steps."""

    row: Row
    previous: Row | None
    mark: Mark
    skipped: int
    heading: str


def arrivals(story: Story) -> Iterator[Arrival]:
    seen: dict[int, Row] = {}
    for chapter in story.chapters:
        heading = chapter.formula and f"{chapter.formula} {'holds' if chapter.holds else 'fails'}"
        last, skipped, looping = None, 0, False
        for row in chapter.rows:
            if isinstance(row, Fold):
                skipped = row.last - row.first + 1
                continue
            previous = last if skipped or row.source is None else seen.get(row.source)
            yield Arrival(row, previous, "loop" if looping else "path", skipped, heading)
            seen[row.number] = last = row
            heading, skipped, looping = "", 0, looping or row.number == chapter.loop


def notes_of(story: Story) -> list[str]:
    """Those of nested evidence would make no sense away from their place."""
    return list(story.chapters[0].notes)


def trace_diagram(title: str, story: Story) -> Diagram:
    """One node for each numbered state, and on each edge what changes."""
    nodes: list[Node] = []
    edges, steps, places = list[Edge](), [], dict[int, int]()
    landmarks = {chapter.landmark.number for chapter in story.chapters if chapter.landmark}
    for row, previous, mark, skipped, heading in arrivals(story):
        place = places.setdefault(row.number, len(nodes))
        if place == len(nodes):
            holds = tuple(p for p, true in zip(story.propositions, row.values, strict=True) if true)
            told = story.full or not nodes or row.number in landmarks or len(row.text) <= SHORT_TERM
            label = row.text * told if row.state_label is None else row.state_label
            label += f"\n@ {row.continuation}" if row.continuation else ""
            nodes.append(Node(str(row.number), label, row.text, holds, initial=not nodes))
        if heading:
            nodes[place] = nodes[place]._replace(note=f"{nodes[place].note}\n{heading}".strip())
        if previous is not None:
            label = _gap(skipped) if skipped else _what_happens(row)
            action = (row.rule and row.rule.label) or ""
            edges.append(Edge(places[previous.number], place, label, action, mark, bool(skipped)))
        steps.append(Step(row, place, None if previous is None else len(edges) - 1, heading))
    return Diagram(title, nodes, edges, story.propositions, steps, notes_of(story))


def marked(diagram: Diagram, states: list[int], story: Story, gaps: bool = False) -> Diagram:
    """The diagram of those `states`, with as much of the story as lies in it.

    With `gaps`, steps that the story folds away get an edge.
    """
    places = {state: number for number, state in enumerate(states)}
    edges, steps = list(diagram.edges), []
    index: dict[Hashable, int] = {}
    for number, edge in enumerate(edges):
        index[edge.source, edge.target] = index[edge.source, edge.target, edge.action] = number
    for row, previous, mark, skipped, heading in arrivals(story):
        if row.state not in places:
            continue
        taken = None
        if previous is not None and previous.state in places:
            ends = places[previous.state], places[row.state]
            if not skipped:
                taken = index.get((*ends, (row.rule and row.rule.label) or ""), index.get(ends))
            elif gaps:
                taken = len(edges)
                edges.append(Edge(*ends, _gap(skipped), gap=True))
        if taken is not None and edges[taken].mark != "loop":
            edges[taken] = edges[taken]._replace(mark=mark)
        steps.append(Step(row, places[row.state], taken, heading))
    return diagram._replace(edges=edges, steps=steps)


def surrounded(title: str, story: Story, view: View) -> Diagram:
    """The story in the whole graph, or if that is large, among the successors of its states."""
    reach = view.reach(None, most_edges=SURROUNDINGS)
    states, pairs = reach.states, None
    if reach.cut:
        own = dict.fromkeys(row.state for row in story.rows())
        near = ((s, t) for s in own for t in view.successors(s)[:NEIGHBOURS] if t not in own)
        sources = {target: source for source, target in islice(near, SURROUNDINGS)}
        states = [*own, *sources]
        if view.reach(None, len(states), MOST_EDGES).cut:
            pairs = {(one.previous.state, one.row.state) for one in arrivals(story) if one.previous}
            pairs |= {(source, target) for target, source in sources.items()}
    diagram = marked(view.diagram(title, states, pairs), states, story, gaps=True)
    diagram = diagram._replace(notes=notes_of(story))
    if pairs is None:
        return diagram
    about = "the trace and some neighbours; `show graph -o FILE.html` shows more"
    return diagram.cut_to(view.extent(len(states), PAGE_NODES), about)


def followed(story: Story, source: StateSpace, view: View) -> Story:
    """The story with the states of another space of the same system, as far as it can be traced.

    Spaces differ under a strategy, by which states they merge.
    """
    if source is view.space:
        return story
    explorer, chapters, found = view.space.explorer, list[Chapter](), dict[int, int]()
    for chapter in story.chapters:
        rows: list[Row | Fold] = []
        for row in chapter.rows:
            if isinstance(row, Fold):
                break
            if row.source is not None:
                candidates = view.successors(found[row.source]) if row.source in found else []
            elif chapters:
                candidates = [found[row.number]] if row.number in found else []
            else:
                candidates = list(explorer.initial)
            term = source.explorer.text(row.state)
            if (state := next((s for s in candidates if explorer.text(s) == term), None)) is None:
                break
            found.setdefault(row.number, state)
            rows.append(row._replace(state=state))
        chapters.append(chapter._replace(rows=tuple(rows)))
    return story._replace(chapters=tuple(chapters))


def rule_applied(row: Row) -> str:
    if row.edge_label is not None or row.rule is None:
        return row.edge_label or ""
    bindings = ", ".join(map("=".join, row.bindings))
    return f"{name_of(row.rule)} {bindings}".strip()


def _what_happens(row: Row) -> str:
    changes = [str(change) for change in row.changes if change.after != row.text]
    if len(changes) > MOST_CHANGES:
        changes[MOST_CHANGES - 1 :] = ["…"]
    return "\n".join([rule_applied(row), *changes])


def _gap(skipped: int) -> str:
    return count(skipped + 1, "step")
