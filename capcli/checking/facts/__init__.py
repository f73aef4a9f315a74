"""What a figure's panels show, in plain sentences. Nothing here is guessed: what was not read is not said."""

from collections.abc import Sequence

from capcli.checking.facts.curves import curves_of
from capcli.checking.facts.flows import flow
from capcli.checking.facts.messages import details, messages
from capcli.checking.facts.subjects import CHARTS, axis_sentences, key_of, kind_of, plotted
from capcli.checking.facts.wording import closed, listed
from capcli.panel import Panel
from capcli.text.words import capitalized, one_line

MOST_PANELS = 12


def fact_sheet(panels: Sequence[Panel]) -> list[str]:
    """One line for each panel of which something is known."""
    known = (each for each in panels[:MOST_PANELS] if _facts(each) or plotted(each))
    return [one_line(" ".join([heading(each, panels), *_facts(each)])) for each in known]


def heading(panel: Panel, panels: Sequence[Panel]) -> str:
    number = [each is panel for each in panels].index(True) + 1
    place = f"Panel {f'({panel.label})' if panel.label else number}" if len(panels) > 1 else ""
    name = ", ".join(filter(None, (place, panel.title, panel.subcaption and panel.subcaption.rstrip("."))))
    subject = f"{kind_of(panel)} {plotted(panel)}".strip() if panel.kind != "other" else ""
    return capitalized(f"{': '.join(filter(None, (name, subject))) or 'figure'}.")


def in_full(panel: Panel) -> list[str]:
    """Everything that was read of it, but for its heading."""
    each_series = details(panel) if len(curves_of(panel)) > 1 else []
    labels = labelled(panel.phrases) if panel.kind not in CHARTS else None
    return list(dict.fromkeys(filter(None, (*axis_sentences(panel), *_facts(panel), *each_series, labels))))


def labelled(texts: Sequence[str], lead: str = "Labels") -> str | None:
    return closed(f"{lead}: {'; '.join(each.rstrip('.') for each in texts)}") if texts else None


def _facts(panel: Panel) -> list[str]:
    joined = {node for edge in (*panel.edges, *panel.links) for node in edge}
    loose = [each for each in dict.fromkeys(panel.nodes) if each not in joined]
    parts = loose and f"{'Other parts' if joined else 'Parts'}: {listed(loose)}."
    found = [each for each in (key_of(panel), *messages(panel), *flow(panel), parts) if each]
    return found or (axis_sentences(panel) if panel.kind in CHARTS else [])
