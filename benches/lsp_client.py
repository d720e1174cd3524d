"""As little of a language client as the benchmarks need."""

import json
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

Message = dict[str, Any]


class Client:
    def __init__(self, command: list[str], folder: Path) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, cwd=folder, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
        assert self.process.stdin and self.process.stdout
        self.to_server, self.from_server = self.process.stdin, self.process.stdout
        self.last_id = 0
        self.request("initialize", {"processId": None, "rootUri": folder.as_uri(), "capabilities": {}})

    def open(self, uri: str, text: str) -> None:
        self.notify("initialized", {})
        document = {"uri": uri, "languageId": "markdown", "version": 0, "text": text}
        self.notify("textDocument/didOpen", {"textDocument": document})
        self.request("textDocument/documentSymbol", {"textDocument": {"uri": uri}})

    def notify(self, method: str, params: Message) -> None:
        self.write(self.encode({"method": method, "params": params}))

    def request(self, method: str, params: Message) -> Any:
        self.last_id += 1
        self.write(self.encode({"id": self.last_id, "method": method, "params": params}))
        return self.wait(lambda message: message.get("id") == self.last_id and "method" not in message).get("result")

    def wait(self, is_wanted: Callable[[Message], bool]) -> Message:
        """Reads up to the wanted message, and approves whatever the server asks meanwhile."""
        while True:
            headers = dict(line.decode().lower().split(":") for line in iter(self.from_server.readline, b"\r\n"))
            message: Message = json.loads(self.from_server.read(int(headers["content-length"])))
            if is_wanted(message):
                return message
            if "id" in message and "method" in message:
                result = {"title": "Run"} if message["method"] == "window/showMessageRequest" else None
                self.write(self.encode({"id": message["id"], "result": result}))

    @staticmethod
    def encode(message: Message) -> bytes:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)

    def write(self, frame: bytes) -> None:
        self.to_server.write(frame)
        self.to_server.flush()

    def resident_megabytes(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmRSS:")[1].split()[0]) / 1024

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
