"""From the options that were asked for to the settings of a run. What cannot run is refused before any work."""

from dataclasses import replace
from pathlib import Path

from capcli.captioning.options import PromptSettings
from capcli.documents.annotation import Replacing
from capcli.documents.options import check_ocr_available
from capcli.errors import UsageError
from capcli.models.source import DEFAULT_MODEL
from capcli.pipeline.inputs import find_sources
from capcli.pipeline.jobs import Reading
from capcli.pipeline.loading import (
    EvaluatorPlan,
    Plan,
    name_evaluator,
    name_model,
    plan_evaluator,
    plan_model,
    plan_rating,
)
from capcli.pipeline.options import Command, Options
from capcli.pipeline.settings import Settings
from capcli.pipeline.store.out_folder import RESULTS
from capcli.pipeline.workers.cluster import fit_to_cluster
from capcli.report.edits import Review, read_review
from capcli.text.language import require_language_code


def resolve(command: Command, asked: Options, *, keeps_crops: bool = True) -> Settings:
    captioner = _captioner(command, asked)
    prompt = _prompt(command, asked, captioner) if captioner else PromptSettings(profiles=0)
    evaluator = _evaluator(command, asked, captioner)
    review = _review(asked.reviewed, asked.approved) if asked.reviewed else None
    settings = Settings(command, Reading(crop=keeps_crops), asked.limits, captioner, prompt, (), evaluator, review)
    return with_reading(replace(settings, captions=asked.captions), asked)


def with_reading(settings: Settings, asked: Options) -> Settings:
    """The same models, with the rest as `asked`."""
    check_ocr_available(asked.read.ocr)
    replacing = Replacing.ALL if asked.replace else Replacing.OWN if settings.review else Replacing.NOTHING
    reading = Reading(
        asked.read,
        asked.selection,
        crop=settings.reading.crop,
        debug=asked.debug,
        profiles=0 if asked.style_from else settings.prompt.profiles,
        inner_ocr=not settings.review,
        clues=settings.command is Command.SCORE,
        panels=asked.panels or bool(settings.captioner) or settings.command is Command.SCORE,
        replacing=replacing if settings.command is Command.ANNOTATE else None,
    )
    style = find_sources(asked.style_from or ())
    language = None if asked.language is None else require_language_code(asked.language)
    return replace(settings, reading=reading, limits=asked.limits, style=style, ray=asked.ray, language=language)


def _captioner(command: Command, asked: Options) -> Plan | None:
    if command is Command.CAPTION or asked.suggest or (command is Command.ANNOTATE and not asked.reviewed):
        running = fit_to_cluster(asked.ray, asked.running) if asked.ray else asked.running
        return plan_model(name_model(asked.model), running, remote=bool(asked.ray))
    if asked.prompt.instructions:
        raise UsageError("--instructions are for a model that writes, and none does in this run")
    if asked.model not in (None, DEFAULT_MODEL):
        if asked.reviewed:
            raise UsageError("--from takes the text from a file, so --model does not go with it")
        raise UsageError("--model writes the captions of --suggest; the model that rates is --evaluator")
    return None


def _prompt(command: Command, asked: Options, captioner: Plan) -> PromptSettings:
    prompt = captioner.prompt_options(asked.prompt)
    describes = command is Command.ANNOTATE and (captioner.card.alt_text or prompt.instructed)
    return replace(prompt, alt_text=True, only_alt_text=not asked.captions) if describes else prompt


def _evaluator(command: Command, asked: Options, captioner: Plan | None) -> EvaluatorPlan | None:
    if command is Command.SCORE and asked.rating:
        name = name_evaluator(asked.evaluator)
        beside = captioner and plan_rating(name, captioner, asked.running.threads)
        return beside or plan_evaluator(name, asked.running)
    if command is Command.CAPTION and asked.rating:
        return plan_rating(asked.evaluator, captioner, asked.running.threads, remote=bool(asked.ray))
    return None


def _review(path: Path, only_approved: bool) -> Review:
    return read_review(path / RESULTS if path.is_dir() else path, only_approved=only_approved)
