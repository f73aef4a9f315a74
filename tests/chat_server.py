"""An OpenAI-compatible API on loopback, whose answers a test sets."""

import base64
import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-a-secret-key"


def completion(text, reason="stop", usage=None, **message):
    choice = {"message": {"role": "assistant", "content": text, **message}, "finish_reason": reason}
    return 200, {"choices": [choice], "usage": usage}, {}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.reply(200, {"data": [{"id": name} for name in self.server.models]}, {})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen.append((body, self.headers, time.monotonic()))
        self.server.paths.append(self.path)
        self.reply(*self.server.answer(body))

    def reply(self, status, body, headers):
        data = json.dumps(body).encode()
        self.send_response(status)
        for name, value in (headers | {"Content-Type": "application/json", "Content-Length": len(data)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        """Would end up among the command's errors."""


@contextmanager
def serve():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as api:
        api.models, api.seen, api.answer = ["only"], [], lambda _: completion("Error over time.")
        api.paths, api.root = [], f"http://127.0.0.1:{api.server_port}"
        api.url, api.handle_error = f"{api.root}/v1", lambda *_: None
        threading.Thread(target=api.serve_forever, args=(0.01,), daemon=True).start()
        yield api
        api.shutdown()


def text_of(body):
    """In OpenAI's form or Ollama's."""
    contents = [message["content"] for message in body["messages"]]
    return "".join(
        each if isinstance(each, str) else "".join(part.get("text", "") for part in each) for each in contents
    )


def pictures_of(body):
    urls = [part["image_url"]["url"] for part in body["messages"][0]["content"] if "image_url" in part]
    return [base64.b64decode(url.partition(",")[2]) for url in urls]
