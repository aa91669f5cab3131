"""A scripted chat server on loopback. What it says is invented."""

import itertools
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def scripted(request, turn):
    """The status, and the message or the error. Every fourth reply dissents."""
    dissents = turn % 4 == 0
    text = request["messages"][-1]["content"]
    if text == "fail":
        return 400, {"message": "too long", "type": "invalid_request_error", "code": "context_length_exceeded"}
    if "tools" in request:
        arguments = '{"city": "Oslo"}' if dissents else json.dumps({"city": "Paris"}, indent=turn % 2)
        call = {"id": f"call_{turn}", "type": "function", "function": {"name": "weather", "arguments": arguments}}
        return 200, {"role": "assistant", "content": None, "tool_calls": [call]}
    if "response_format" in request:
        return 200, {"role": "assistant", "content": json.dumps({"city": "Oslo" if dissents else "Paris"})}
    return 200, {"role": "assistant", "content": "negative" if dissents else "positive"}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, status, body):
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def do_GET(self):
        self.reply(200, {"data": [{"id": "toy"}]})

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append(request)
        if request["messages"][-1]["content"] == "hang":
            self.server.arrived.release()
            self.rfile.read(1)
            self.server.dropped.release()
            return
        status, message = scripted(request, next(self.server.turns))
        choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if "tools" in request else "stop"}
        usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}
        self.reply(status, {"choices": [choice], "usage": usage} if status == 200 else {"error": message})


class Upstream(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.turns = [], itertools.count()
        self.arrived, self.dropped = threading.Semaphore(0), threading.Semaphore(0)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
