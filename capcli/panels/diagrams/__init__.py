"""What a figure holds beside its charts: diagrams, photographs, and the labels of the rest."""

from capcli.panels.diagrams.reader import read_others

__all__ = ["read_others"]
