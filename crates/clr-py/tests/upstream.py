"""A scripted server with three APIs, on loopback. What it says is invented."""

import itertools
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def says(request, turn):
    """The text, or the name and arguments of a call. Every fourth reply dissents."""
    dissents = turn % 4 == 0
    place = json.dumps({"city": "Oslo" if dissents else "Paris"}, indent=turn % 2 or None)
    written = json.dumps(request)
    names = [tool.get("function", tool)["name"] for tool in request.get("tools") or []]
    # An agent's first tool is called once, and any other gives its result.
    names = names[1:] if "sunny" in written else names
    if names:
        return None, (names[0], place)
    return (
        place if "json_schema" in written or "json_object" in written else "negative" if dissents else "positive",
        None,
    )


def chat(text, call, turn):
    message = {"role": "assistant", "content": text}
    if call:
        function = {"name": call[0], "arguments": call[1]}
        message["tool_calls"] = [{"id": f"call_{turn}", "type": "function", "function": function}]
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if call else "stop"}
    return {"choices": [choice], "usage": {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}}


def response(text, call, turn):
    if call:
        item = {"type": "function_call", "call_id": f"call_{turn}", "name": call[0], "arguments": call[1]}
    else:
        part = {"type": "output_text", "text": text, "annotations": []}
        item = {"type": "message", "role": "assistant", "content": [part]}
    head = {"id": f"resp_{turn}", "object": "response", "created_at": 1, "model": "toy", "status": "completed"}
    output = [{"id": f"item_{turn}", "status": "completed", **item}]
    return head | {"output": output, "usage": {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}}


def message(text, call, turn):
    thought = {"type": "thinking", "thinking": "Hm.", "signature": f"msg_{turn}"}
    block = {"type": "text", "text": text}
    if call:
        block = {"type": "tool_use", "id": f"toolu_{turn}", "name": call[0], "input": json.loads(call[1])}
    head = {"id": f"msg_{turn}", "type": "message", "role": "assistant", "model": "toy", "stop_sequence": None}
    usage = {"input_tokens": 10, "output_tokens": 5}
    return head | {"content": [thought, block], "stop_reason": "tool_use" if call else "end_turn", "usage": usage}


def embeddings(*_):
    return {"object": "list", "data": [{"object": "embedding", "index": 0, "embedding": [0.5]}]}


WRITERS = {"completions": chat, "responses": response, "messages": message, "embeddings": embeddings}
TOO_LONG = {"message": "too long", "type": "invalid_request_error", "code": "context_length_exceeded"}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, status, body):
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def do_GET(self):
        self.reply(200, {"data": [{"id": "toy"}]})

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append(request)
        self.server.keys.append(self.headers["authorization"])
        last = request["messages"][-1]["content"] if "messages" in request else request["input"]
        if last == "fail":
            return self.reply(400, {"error": TOO_LONG})
        if last == "hang":
            self.server.arrived.release()
            self.rfile.read(1)
            self.server.dropped.release()
            return
        turn = next(self.server.turns)
        write = WRITERS[self.path.partition("?")[0].rpartition("/")[2]]
        self.reply(200, write(*says(request, turn), turn))


class Upstream(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.keys, self.turns = [], [], itertools.count()
        self.arrived, self.dropped = threading.Semaphore(0), threading.Semaphore(0)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
