"""A store that keeps nothing, for callers that take each paper as it comes."""

from collections.abc import Sequence
from dataclasses import dataclass

from capcli.pipeline.inputs import Source
from capcli.pipeline.jobs import Paper


@dataclass(frozen=True)
class Unstored:
    pending: Sequence[Source]

    def keep(self, paper: Paper) -> Paper:
        return paper
