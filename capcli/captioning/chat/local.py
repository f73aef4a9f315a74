"""Put a conversation's questions to a model that runs here, in the batches of the decoding loop."""

from collections import deque

from capcli.captioning.chat.conversation import Question, caption_tokens, description_tokens
from capcli.captioning.options import MIN_PROMPT_TOKENS, PromptSettings
from capcli.captioning.writer import LoadedModel
from capcli.errors import InputError, UsageError
from capcli.models.layout import PromptLayout
from capcli.runtime.batch import Request, Row
from capcli.runtime.replies import Reply, Usage, without_reasoning

SPARE_TOKENS = 1024


class LocalChat:
    def __init__(self, model: LoadedModel, options: PromptSettings) -> None:
        self.name, self.runtime, self.size = model.name, model.runtime, model.batch_size * model.lanes
        self.layout: PromptLayout = model.layout
        self.usage = Usage()
        holds = model.max_tokens or model.layout.shape.max_tokens
        answer = description_tokens(options) if options.alt_text else caption_tokens(options)
        self.prompt_tokens = options.prompt_tokens or min(model.layout.prompt_tokens, holds - answer)
        if self.prompt_tokens + answer > holds or self.prompt_tokens < MIN_PROMPT_TOKENS:
            prompt = max(self.prompt_tokens, MIN_PROMPT_TOKENS)
            raise UsageError(
                f"{model.name} holds {holds} tokens, fewer than a prompt of {prompt} and an answer of {answer}"
            )
        # A correction adds the draft to the prompt, and a small budget may not even hold the task and the picture.
        self._capacity = min(self.prompt_tokens + 2 * answer + SPARE_TOKENS, holds)
        self._model, self._engine = model, model.new_lanes(self._capacity)
        self._asked: dict[Request, Question] = {}
        self._ready: deque[tuple[Question, Reply | InputError]] = deque()

    def send(self, question: Question) -> None:
        tokens = self.layout.encode_prompt(question.parts)
        room = self._capacity - len(tokens)
        if room < question.max_tokens // 2:
            cause = f"a prompt of {len(tokens)} tokens leaves no room for the answer"
            self._ready.append((question, InputError(self.name, cause)))
            return
        images = [part for part in question.parts if isinstance(part, bytes)]
        request = Request(tokens, images, min(question.max_tokens, room))
        self._asked[request] = question
        self._engine.add([request])

    def receive(self) -> tuple[Question, Reply | InputError]:
        while not self._ready:
            self._ready += ((self._asked.pop(row.request), self._reply(row)) for row in self._engine.step())
        return self._ready.popleft()

    def _reply(self, row: Row) -> Reply:
        layout = self._model.layout
        self.usage += Usage(1, len(row.request.tokens), len(row.written))
        return Reply(without_reasoning(layout.decode(row.written)), row.written[-1] == layout.end_token)
