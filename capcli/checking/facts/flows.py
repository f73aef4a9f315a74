"""How the parts of a diagram connect."""

from collections import Counter
from collections.abc import Iterator, Sequence

from capcli.checking.facts.wording import closed, listed
from capcli.panel import Panel
from capcli.text.words import capitalized

Pair = tuple[str, str]

LONGEST_CHAIN = 6  # steps in one sentence


def flow(panel: Panel) -> list[str]:
    """A sentence for each chain, fork or meeting of arrows, from the sources on, and the largest network first."""
    sentences: list[str] = []
    for edges in sorted(_networks(list(dict.fromkeys(panel.edges))), key=len, reverse=True):
        mutual = [edge for place, edge in enumerate(edges) if edge[::-1] in edges[place:]]
        sentences += _steps([edge for edge in edges if edge[::-1] not in edges])
        sentences += (f"arrows run both ways between {one} and {listed(others)}" for one, others in _stars(mutual))
    for one, others in _stars(panel.links):
        sentences.append(f"{'lines join' if len(others) > 1 else 'a line joins'} {one} to {listed(others)}")
    return [capitalized(closed(each)) for each in sentences]


def _networks(edges: Sequence[Pair]) -> Iterator[list[Pair]]:
    while edges:
        nodes = set(edges[0])
        while reached := {node for edge in edges if nodes.intersection(edge) for node in edge} - nodes:
            nodes |= reached
        yield [edge for edge in edges if edge[0] in nodes]
        edges = [edge for edge in edges if edge[0] not in nodes]


def _stars(pairs: Sequence[Pair]) -> Iterator[tuple[str, list[str]]]:
    """Pairs without a direction, gathered round the nodes that have most of them."""
    while pairs:
        [(hub, _)] = Counter(node for pair in pairs for node in pair).most_common(1)
        yield hub, list(dict.fromkeys(other if one == hub else one for one, other in pairs if hub in (one, other)))
        pairs = [pair for pair in pairs if hub not in pair]


def _steps(edges: list[Pair]) -> Iterator[str]:
    while edges:
        ends = {end for _, end in edges}
        start = next((each for each, _ in edges if each not in ends), edges[0][0])
        targets = _targets(start, edges)
        starts = [each for each, _ in edges if each == start or (each not in ends and _targets(each, edges) == targets)]
        starts = list(dict.fromkeys(starts))
        edges = [edge for edge in edges if edge[0] not in starts]
        clauses = [f"{listed(starts)} lead{'s' * (len(starts) == 1)} to {listed(targets)}"]
        while len(targets) == 1 and len(clauses) < LONGEST_CHAIN and (further := _targets(targets[0], edges)):
            if any(end == targets[0] for _, end in edges) and len(further) > 1:
                break
            edges, targets = [edge for edge in edges if edge[0] != targets[0]], further
            # After "then", several names would sound like further steps.
            back = "back to " * (further[0] in starts)
            clauses.append(f"which leads to {listed(further)}" if len(further) > 1 else f"then {back}{further[0]}")
        yield ", ".join(clauses)


def _targets(node: str, edges: Sequence[Pair]) -> list[str]:
    return [end for start, end in edges if start == node]
