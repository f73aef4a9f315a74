"""Mend a draft by what the paper and the figure bear out."""

from capcli.captioning.prompt.hints import wanted_words
from capcli.captioning.revising.candidates import Candidate, cleaned, is_copy
from capcli.captioning.revising.evidence import NEXT_PANEL, Evidence, beginnings


def revise(draft: Candidate, evidence: Evidence) -> Candidate:
    return _grounded(cleaned(draft, evidence.figure), evidence)


def salvage(draft: Candidate, evidence: Evidence) -> Candidate:
    """For when no try was finished: up to its last whole panel, or else to a beginning that can stand as a title."""
    *panels, unfinished = NEXT_PANEL.split(draft.text)
    shorter = [" ".join(panels)] if panels else beginnings(unfinished)[1:]
    return _grounded(Candidate(shorter[0], True), evidence) if shorter else draft


def _grounded(draft: Candidate, evidence: Evidence) -> Candidate:
    """Half a sentence is not filled up, so that it still gets another try."""
    if not (draft.is_whole and evidence.options.grounding):
        return draft
    text = evidence.grounded(draft.text, wanted_words(evidence.figure, evidence.profiles, evidence.options))
    return Candidate(evidence.made_own(text) if is_copy(text, evidence.figure, evidence.profiles) else text, True)
