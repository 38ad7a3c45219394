"""Local servers that speak just enough of each protocol, and misbehave on demand."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

SLOW_FAULTS = ["hang", "drip"]
QUICK_FAULTS = ["401", "429", "500", "html", "cut-off", "wrong-shape", "hang-up"]
_BODIES = {
    "html": ("text/html", b"<html><body>Please sign in</body></html>"),
    "cut-off": ("application/json", b'{"results": [{"id": "1", "te'),
    "wrong-shape": ("application/json", b"[null]"),
}


class StandIn:
    def __init__(self):
        self.fault = None
        self.requests = []
        # Until this is set, a hang or a drip goes on.
        self.released = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.stand_in = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.released.set()
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def _handle(self):
        stand_in = self.server.stand_in
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        path, fault = unquote(urlsplit(self.path).path), stand_in.fault
        stand_in.requests.append({"path": path, "body": body, "key": self.headers.get("Authorization")})
        with suppress(OSError):
            if fault in ("hang", "late"):
                stand_in.released.wait()
            if fault in (None, "late"):
                status, answer = stand_in.answer(self.command, path, body)
                self._send(status, "application/json", json.dumps(answer).encode())
            elif fault == "drip":
                self._send(200, "application/json", b"", length=10**6)
                while not stand_in.released.wait(0.02):
                    self.wfile.write(b" ")
            elif fault in _BODIES:
                self._send(200, *_BODIES[fault])
            elif fault.isdigit():
                echo = {"error": {"message": f"No: {self.headers.get('Authorization')}"}}
                self._send(int(fault), "application/json", json.dumps(echo).encode())

    do_GET = do_POST = do_PUT = do_DELETE = _handle  # noqa: N815

    def _send(self, status, kind, content, length=None):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(length or len(content)))
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


class Hindsight(StandIn):
    """It keeps what it is sent, and recalls whatever a test tells it to."""

    def __init__(self):
        super().__init__()
        self.banks, self.changes, self.results, self.source_facts = {}, [], [], {}
        self.refuses = None

    @property
    def documents(self):
        return {name: item for bank in self.banks.values() for name, item in bank.items()}

    def named(self, start):
        return [name for name in self.documents if name.startswith(start)]

    def recalls(self):
        return [request["body"] for request in self.requests if request["path"].endswith("/recall")]

    def will_recall(self, *document_ids):
        self.results += [
            {"id": name, "text": "A fact", "type": "world", "document_id": name} for name in document_ids
        ]

    def will_observe(self, text, *document_ids):
        self.source_facts |= {
            f"of-{name}": {"id": name, "text": "", "document_id": name} for name in document_ids
        }
        facts = [f"of-{name}" for name in document_ids]
        self.results.append({"id": text, "text": text, "type": "observation", "source_fact_ids": facts})

    def answer(self, method, path, body):
        bank, _, rest = path.removeprefix("/v1/default/banks/").partition("/")
        if method == "PUT":
            self.banks.setdefault(bank, {})
            disposition = dict.fromkeys(("skepticism", "literalism", "empathy"), 3)
            return 200, {"bank_id": bank, "name": bank, "mission": "", "disposition": disposition}
        if bank not in self.banks:
            return 404, {"detail": f"Bank '{bank}' not found"}
        if rest == "memories/recall":
            return 200, {"results": self.results, "source_facts": self.source_facts}
        if rest == "memories":
            return self._retain(bank, body["items"])
        if method == "GET":
            return 200, {"items": [], "total": len(self.banks[bank]), "limit": 1, "offset": 0}
        return self._delete(bank, rest.removeprefix("documents/"))

    def _retain(self, bank, items):
        if self.refuses and any(self.refuses in item["content"] for item in items):
            return 422, {"detail": []}
        self.banks[bank] |= {item["document_id"]: item for item in items}
        self.changes += [("retain", item["document_id"]) for item in items]
        return 200, {"success": True, "bank_id": bank, "items_count": len(items), "async": False}

    def _delete(self, bank, name):
        if not (self.banks[bank].pop(name, None) if name else self.banks.pop(bank)):
            return 404, {"detail": "Document not found"}
        self.changes.append(("delete", name))
        return 200, {"success": True, "message": "", "document_id": name, "memory_units_deleted": 1}


class LanguageModel(StandIn):
    """`says` is its answer: text, a value to send as JSON, or a function of the prompt's data."""

    def __init__(self):
        super().__init__()
        self.says = {"hypothesis": "The release leaks database connections."}
        self.refuses = None

    def prompts(self):
        return [json.loads(request["body"]["messages"][-1]["content"]) for request in self.requests]

    def answer(self, method, path, body):
        if self.refuses and (parameter := self.refuses(body)):
            return 400, {"error": {"message": "Unsupported", "param": parameter}}
        said = self.says(json.loads(body["messages"][-1]["content"])) if callable(self.says) else self.says
        message = {"role": "assistant", "content": said if isinstance(said, str) else json.dumps(said)}
        return 200, {
            "choices": [{"message": message}],
            "usage": {"prompt_tokens": 700, "completion_tokens": 90},
        }
