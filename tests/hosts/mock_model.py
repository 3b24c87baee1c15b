"""A model that follows a script, in the wire formats of the five hosts. It listens on loopback."""

import json
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Call:
    """A tool call. Text for `arguments` makes it one of Codex's free-form calls."""

    tool: str
    arguments: Json | str
    namespace: str | None = None


# None says "Done." and ends the turn.
Reply = Call | None


def anthropic(reply: Reply, turn: int) -> list[Json]:
    block: Json = {"type": "text", "text": ""}
    delta: Json = {"type": "text_delta", "text": "Done."}
    if reply:
        block = {"type": "tool_use", "id": f"toolu_{turn}", "name": reply.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{turn}", "type": "message", "role": "assistant", "model": "mock"}
    end = {"stop_reason": "tool_use" if reply else "end_turn"}
    return [
        {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": end, "usage": usage},
        {"type": "message_stop"},
    ]


def responses(reply: Reply, turn: int) -> list[Json]:
    item: Json
    if reply is None:
        content = [{"type": "output_text", "text": "Done."}]
        item = {"type": "message", "role": "assistant", "id": f"msg_{turn}", "content": content}
    elif isinstance(reply.arguments, str):
        item = {"type": "custom_tool_call", "input": reply.arguments}
    else:
        item = {"type": "function_call", "arguments": json.dumps(reply.arguments)}
    if reply:
        item |= {"call_id": f"call_{turn}", "name": reply.tool, "namespace": reply.namespace}
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    return [
        {"type": "response.created", "response": {"id": f"resp_{turn}"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"resp_{turn}", "usage": usage}},
    ]


def chat(reply: Reply, turn: int) -> list[Json]:
    delta: Json = {"role": "assistant", "content": "Done."}
    if reply:
        function = {"name": reply.tool, "arguments": json.dumps(reply.arguments)}
        call = {"index": 0, "id": f"call_{turn}", "type": "function", "function": function}
        delta = {"role": "assistant", "tool_calls": [call]}
    head = {"id": f"chat_{turn}", "object": "chat.completion.chunk", "created": 1, "model": "mock"}
    end = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if reply else "stop"}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    return [
        {**head, "choices": [{"index": 0, "delta": delta, "finish_reason": None}]},
        {**head, "choices": [end], "usage": usage},
    ]


def gemini(reply: Reply, _turn: int) -> list[Json]:
    part: Json = {"text": "Done."}
    if reply:
        part = {"functionCall": {"name": reply.tool, "args": reply.arguments}}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2}
    return [{"candidates": [candidate], "usageMetadata": usage}]


FORMATS: dict[str, Callable[[Reply, int], list[Json]]] = {
    "/messages": anthropic,
    "/responses": responses,
    "/chat/completions": chat,
    ":streamGenerateContent": gemini,
}


@dataclass
class MockModel:
    script: list[Reply]
    # Each request's body. Request N + 1 holds what came of reply N.
    requests: list[str] = field(default_factory=list)

    def answer(self, path: str, body: str) -> bytes | None:
        route = path.partition("?")[0]
        events = next((form for end, form in FORMATS.items() if route.endswith(end)), None)
        if events is None:
            return None
        turn = len(self.requests)
        self.requests.append(body)
        stream = ""
        for event in events(self.script[turn] if turn < len(self.script) else None, turn):
            name = f"event: {event['type']}\n" if "type" in event else ""
            stream += f"{name}data: {json.dumps(event)}\n\n"
        return (stream + ("data: [DONE]\n\n" if events is chat else "")).encode()

    def serve(self) -> ThreadingHTTPServer:
        model = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                stream = model.answer(self.path, body.decode())
                self.send_response(200 if stream else 404)
                self.send_header("Content-Type", "text/event-stream")
                self.send_header("Content-Length", str(len(stream or b"")))
                self.end_headers()
                self.wfile.write(stream or b"")

            def log_message(self, format: str, *args: object) -> None:
                pass

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        return server
