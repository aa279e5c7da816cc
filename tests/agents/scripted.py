"""A real agent's program, run offline against a model that makes the tool calls which a test gives it."""

import json
import os
import subprocess
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread


class Agent:
    """Each host says how it is started, and how its model's API streams one reply."""

    def __init__(self, home):
        self.home, self.heard, self._calls = home, [], []
        home.mkdir(exist_ok=True)

    def run(self, *calls, more=()):
        """Return the last request, which holds the whole conversation. A call is a tool and its input."""
        self._calls = [*calls]
        with ThreadingHTTPServer(("127.0.0.1", 0), _Model) as server:
            server.agent = self
            Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
            command, env = self.launch(f"http://127.0.0.1:{server.server_port}")
            env |= {name: os.environ[name] for name in ("PATH", "PYTHONPATH", "CAMAYOC_MODEL")}
            env["HOME"] = str(self.home)
            try:
                done = subprocess.run(
                    [*command, *more], env=env, input="", capture_output=True, text=True, timeout=120
                )
            finally:
                server.shutdown()
        assert (done.returncode, self._calls) == (0, []), done.stdout + done.stderr
        return self.heard[-1]

    def answer(self, request):
        """A request without tools, such as one for a title, is not part of the conversation."""
        if not request.get("tools"):
            return self.stream(None, None)
        self.heard.append("\n".join(_texts(request)))
        return self.stream(*(self._calls.pop(0) if self._calls else (None, None)))


class Claude(Agent):
    def launch(self, url):
        env = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "none"}
        env |= {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1"}
        return ["claude", "-p", "Work.", "--permission-mode", "acceptEdits", "--allowedTools", "Bash"], env

    def stream(self, tool, given):
        name, usage = f"n{len(self.heard)}", {"input_tokens": 9, "output_tokens": 9}
        message = {"id": name, "role": "assistant", "model": "scripted", "content": [], "usage": usage}
        if tool:
            block = {"type": "tool_use", "id": name, "name": tool, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(given)}
        else:
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
        yield {"type": "message_start", "message": message}
        yield {"type": "content_block_start", "index": 0, "content_block": block}
        yield {"type": "content_block_delta", "index": 0, "delta": delta}
        yield {"type": "content_block_stop", "index": 0}
        ending = {"stop_reason": "tool_use" if tool else "end_turn"}
        yield {"type": "message_delta", "delta": ending, "usage": usage}
        yield {"type": "message_stop"}


class Codex(Agent):
    def launch(self, url):
        (self.home / "config.toml").write_text(f"""
            model = "gpt-5.5"  # The default model has no apply_patch tool.
            model_provider = "scripted"
            check_for_update_on_startup = false
            [analytics]
            enabled = false
            [features]
            plugins = false
            [model_providers.scripted]
            name = "scripted"
            base_url = "{url}"
            wire_api = "responses"
            [projects.{json.dumps(str(Path.cwd()))}]
            trust_level = "trusted"
        """)
        # Nobody is there to trust the test's own hooks in /hooks.
        return ["codex", "exec", "--dangerously-bypass-hook-trust", "Work."], {"CODEX_HOME": str(self.home)}

    def stream(self, tool, given):
        name = f"n{len(self.heard)}"
        if isinstance(given, str):
            item = {"type": "custom_tool_call", "call_id": name, "name": tool, "input": given}
        elif tool:
            item = {"type": "function_call", "call_id": name, "name": tool, "arguments": json.dumps(given)}
        else:
            said = {"type": "output_text", "text": "Done."}
            item = {"type": "message", "role": "assistant", "content": [said]}
        yield {"type": "response.output_item.done", "item": item}
        yield {"type": "response.completed", "response": {"id": name}}


class _Model(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in self.server.agent.answer(request):
            kind = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{kind}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


def _texts(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)
