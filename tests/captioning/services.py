"""Stand-ins that answer as the services do by their documents, source and published errors. None calls anything."""

from capcli.captioning.options import PromptOptions
from capcli.captioning.writer import Target
from capcli.errors import InputError
from capcli.pipeline.loading import plan_model
from capcli.records import Figure
from capcli.runtime.options import RunOptions
from tests.chat_server import completion, text_of
from tests.helpers import make_png

TEXTS = ("Error over time.", "Bar chart in which the error falls.", "Five bars fall from 9 to 1.")
THINKING_TOKENS, ANSWER_TOKENS, PROMPT_TOKENS = 600, 20, 5000


def figure(name="own", **fields):
    values = {"png": make_png(), "label": "1", "mentions": (f"The {name} error falls.",)} | fields
    return Figure(id=name, document="paper", source="paper.pdf", **values)


def write(model, *targets, **options):
    """The record of one paper's last figure, by the writer that every command uses."""
    plan = plan_model(model, RunOptions())
    writer = plan.load().writer(plan.prompt_options(PromptOptions(**options)))
    ((_, written),) = writer.write([(None, targets or [Target(figure())])])
    if isinstance(written, InputError):
        raise written
    return written[-1].caption


def answer_to(body):
    text = text_of(body)
    if "What colour" in text:
        return "Red."
    return (
        f"Alt text: {TEXTS[1]}\n\nLong description: {TEXTS[2]}" if "Write alt text" in text else f"Caption: {TEXTS[0]}"
    )


def refusal(message, **details):
    return 400, {"error": {"message": message, "type": "invalid_request_error", **details}}, {}


def limit_of(body):
    return body.get("max_completion_tokens") or body["max_tokens"]


def hosted(body):
    """OpenAI's reasoning models: no temperature, only the limit's new name, and reasoning that counts against it."""
    if "max_tokens" in body:
        return refusal("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.", param="max_tokens")
    if body.get("temperature", 1) != 1:
        return refusal("Unsupported value: 'temperature' does not support 0 with this model.", param="temperature")
    usage = {"prompt_tokens": PROMPT_TOKENS, "completion_tokens": min(limit_of(body), THINKING_TOKENS + ANSWER_TOKENS)}
    usage["completion_tokens_details"] = {"reasoning_tokens": min(limit_of(body), THINKING_TOKENS)}
    return (
        completion(answer_to(body), usage=usage)
        if limit_of(body) > THINKING_TOKENS
        else completion("", "length", usage)
    )


def anthropic(body):
    if "temperature" in body:
        return refusal("`temperature` is deprecated for this model.")
    return completion(answer_to(body), usage={"prompt_tokens": PROMPT_TOKENS, "completion_tokens": ANSWER_TOKENS})


def gemini(body):
    """It refuses fields that it does not know, and counts its thinking only in the total."""
    if unknown := set(body) - {"model", "messages", "max_tokens", "max_completion_tokens", "temperature"}:
        return gemini_error(f'Invalid JSON payload received. Unknown name "{unknown.pop()}": Cannot find field.')
    usage = {
        "prompt_tokens": PROMPT_TOKENS,
        "completion_tokens": 3,
        "total_tokens": PROMPT_TOKENS + THINKING_TOKENS + 3,
    }
    is_whole = limit_of(body) > THINKING_TOKENS
    return completion(answer_to(body), usage=usage) if is_whole else completion("Caption: Error", "length", usage)


def gemini_error(message):
    return 400, [{"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}}], {}


def ollama(body):
    """Its own API. Without `num_ctx` the context is small, and the rest is dropped unless that is forbidden."""
    options = body.get("options", {})
    assert body["stream"] is False and all(isinstance(each["content"], str) for each in body["messages"])
    if options.get("num_ctx", 4096) < PROMPT_TOKENS + options["num_predict"]:
        if body.get("truncate", True):
            return 200, {"message": {"content": "What is your question?"}, "done_reason": "stop"}, {}
        return 400, {"error": "the prompt is longer than the context length currently available to the model"}, {}
    is_whole = options["num_predict"] > THINKING_TOKENS
    message = {"role": "assistant", "content": answer_to(body) * is_whole, "thinking": "Let me look."}
    counts = {"prompt_eval_count": PROMPT_TOKENS, "eval_count": THINKING_TOKENS}
    return 200, {"message": message, "done": True, "done_reason": "stop" if is_whole else "length", **counts}, {}


def thinking_aloud(opening, closing):
    """vLLM or llama.cpp without a parser for reasoning, which then stands in the answer's text."""

    def answer(body):
        thought = f"{opening}Caption: maybe a cat.\n\nNo, it is a chart."
        if limit_of(body) < THINKING_TOKENS and "What colour" not in text_of(body):
            return completion(thought, "length")
        return completion(f"{thought}{closing}\n\n{answer_to(body)}")

    return answer
