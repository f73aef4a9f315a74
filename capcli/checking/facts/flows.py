"""How the parts of a diagram connect."""

from collections.abc import Iterator

from capcli.checking.facts.wording import listed
from capcli.panel import Panel
from capcli.text.words import capitalized


def flow(panel: Panel) -> list[str]:
    """A sentence for each chain, fork or meeting of arrows, from the diagram's sources on."""
    return [capitalized(f"{each}.") for each in _steps(list(dict.fromkeys(panel.edges)))]


def _steps(edges: list[tuple[str, str]]) -> Iterator[str]:
    while edges:
        ends = {end for _, end in edges}
        start = next((each for each, _ in edges if each not in ends), edges[0][0])
        targets = [end for each, end in edges if each == start]
        starts = [each for each, _ in edges if each == start or (each not in ends and _targets(each, edges) == targets)]
        starts = list(dict.fromkeys(starts))
        edges = [edge for edge in edges if edge[0] not in starts]
        sentence = f"{listed(starts)} lead{'s' * (len(starts) == 1)} to {listed(targets)}"
        while len(targets) == 1 and (further := _targets(targets[0], edges)):
            if any(end == targets[0] for _, end in edges) and len(further) > 1:
                break
            edges = [edge for edge in edges if edge[0] != targets[0]]
            sentence, targets = f"{sentence}, then {listed(further)}", further
        yield sentence


def _targets(node: str, edges: list[tuple[str, str]]) -> list[str]:
    return [end for start, end in edges if start == node]
