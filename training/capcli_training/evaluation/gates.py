"""Pass or fail a run: against fixed floors, and against the scores of an earlier run."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

from capcli.errors import InputError, UsageError
from capcli.files import place, read_text
from capcli_training.data.choices import named_values
from capcli_training.evaluation.options import METRICS, Protocol
from capcli_training.evaluation.systems import Kind

if TYPE_CHECKING:
    from capcli_training.evaluation.agreement import Agreements
    from capcli_training.evaluation.scores import Scores

SCORES_VERSION = 1
# Adding the same numbers in another order moves a mean by less than this.
ROUNDING = 1e-12
# A limit just over 1 is a gate that is meant to fail. One far over it is a percentage.
MAX_LIMIT = 1.1

Limits = Mapping[str, float]


@dataclass(frozen=True)
class Verdict:
    system: str
    gate: str
    """The flag that set it: min, max-drop or max-contradicted."""
    metric: str
    value: float
    floor: float
    passed: bool
    message: str


def parse_limits(
    flag: str, choices: Sequence[str], *, needs_metric: bool, metrics: Sequence[str] = METRICS
) -> dict[str, float]:
    """`rougeL=0.3`, in any spelling of the name. A bare number is for each metric that has no limit of its own."""
    spellings = {_plain(name): name for name in metrics}
    limits: dict[str, float] = {}
    for name, number in named_values(choices):
        if not re.fullmatch(r"(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?", number) or (needs_metric and not name):
            raise UsageError(f"{flag} takes a metric and a number, as in {metrics[-1]}=0.30, not {number!r}")
        if (value := float(number.replace(",", "."))) > MAX_LIMIT:
            raise UsageError(f"{flag}: every metric goes from 0 to 1, so {value:g}% is {value / 100:g}")
        if not name:
            limits = dict.fromkeys(metrics, value) | limits
        elif metric := spellings.get(_plain(name)):
            limits[metric] = value
        else:
            raise UsageError(f"{flag}: {name!r} is not a metric; they are {', '.join(metrics)}")
    return limits


@dataclass(frozen=True)
class Earlier:
    """What `eval --format json` has printed before."""

    path: Path
    protocol: str
    references: str
    systems: Mapping[str, Limits]

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            stored = json.loads(read_text(path))
            if stored["version"] != SCORES_VERSION:
                raise InputError(str(path), f"version {stored['version']} is not known to this capcli: upgrade it")
            systems = {
                each["system"]: {name: _share(each["metrics"][name]["value"]) for name in METRICS}
                for each in stored["systems"]
                if each["kind"] != Kind.COPYING
            }
            return cls(path, stored["protocol"], stored["references"], systems)
        except json.JSONDecodeError as error:
            cause = f"not valid JSON ({error.msg}); a baseline is what `capcli eval --format json` prints"
            raise InputError(place(path, error.lineno), cause) from error
        except (KeyError, TypeError, ValueError) as error:
            detail = f"it has no {error}" if isinstance(error, KeyError) else error
            raise InputError(str(path), f"not what `capcli eval --format json` prints ({detail})") from error

    def check_comparable(self, protocol: Protocol, references: str, systems: Sequence[str]) -> None:
        if self.protocol != protocol:
            raise UsageError(f"{self.path} was scored with --protocol {self.protocol}, and this run with {protocol}")
        if self.references != references:
            raise UsageError(
                f"{self.path} was scored on other figures or captions: use its data set and split, or make it anew"
            )
        for name in systems:
            self.values(name)

    def values(self, system: str) -> Limits:
        """A new checkpoint has a new name, so a baseline's only system stands for any."""
        if len(self.systems) == 1:
            return next(iter(self.systems.values()))
        if system not in self.systems:
            raise UsageError(f"{self.path} has no scores of {system}; it has {', '.join(self.systems) or 'none'}")
        return self.systems[system]


@dataclass(frozen=True)
class Gates:
    floors: Limits
    earlier: Earlier | None
    drops: Limits

    @classmethod
    def parse(cls, floors: Sequence[str], baseline: Path | None, drops: Sequence[str]) -> Self:
        if drops and baseline is None:
            raise UsageError("--max-drop needs --baseline FILE, the JSON of an earlier run")
        return cls(
            parse_limits("--min", floors, needs_metric=True),
            Earlier.read(baseline) if baseline else None,
            parse_limits("--max-drop", drops or ["0"], needs_metric=False),
        )

    def judge(self, scores: "Scores | Agreements") -> list[Verdict]:
        """The baselines are only there to compare with, and pass no gate."""
        verdicts = []
        for score in scores.systems:
            if score.kind in (Kind.COPYING, Kind.LENGTH):
                continue
            limits = [("min", metric, floor, "") for metric, floor in self.floors.items()]
            if self.earlier:
                before = self.earlier.values(score.system)
                limits += [
                    ("max-drop", metric, before[metric] - drop, f" (the baseline's {before[metric]:.4f} less {drop:g})")
                    for metric, drop in self.drops.items()
                ]
            for gate, metric, floor, reason in limits:
                if metric not in score.metrics:
                    raise UsageError(f"--{gate} {metric}: these figures cannot measure it")
                value = score.metrics[metric].value
                passed = value >= floor - ROUNDING
                # Enough digits that a near miss does not read "0.3000, under 0.3000".
                digits = next(each for each in range(4, 14) if passed or f"{value:.{each}f}" != f"{floor:.{each}f}")
                relation = "at least" if passed else "under"
                message = f"{metric} is {value:.{digits}f}, {relation} {floor:.{digits}f}{reason}"
                verdicts.append(Verdict(score.system, gate, metric, value, floor, passed, message))
        return verdicts


def judge_contradictions(scores: "Scores", limit: float | None) -> list[Verdict]:
    verdicts = []
    for score in (each for each in scores.systems if each.kind is not Kind.COPYING):
        if limit is not None and score.habits and (share := score.habits.contradicted) is not None:
            passed = share <= limit + ROUNDING
            message = f"{share:.1%} of the captions are contradicted, {'at most' if passed else 'over'} {limit:.1%}"
            verdicts.append(Verdict(score.system, "max-contradicted", "contradicted", share, limit, passed, message))
    return verdicts


def _plain(name: str) -> str:
    return re.sub(r"[\s_>-]", "", name.casefold())


def _share(value: float) -> float:
    """A NaN, or a score of another scale, would decide every gate."""
    if not 0 <= float(value) <= 1 + ROUNDING:
        raise ValueError(f"{value} is no score from 0 to 1")
    return float(value)
