"""A platform's registry endpoint, on this machine."""

import contextlib
import http.server
import json
import threading


@contextlib.contextmanager
def endpoint(rows):
    """Yields the server. Set its `answer` to a status and a body to replace the right answer."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            question = json.loads(self.rfile.read(int(self.headers["content-length"])))
            server.asked.append((question, self.headers["authorization"]))
            server.may_answer.wait()
            found = [row for row in rows if question.items() <= row.items()]
            status, body = server.answer or (200, json.dumps({"businesses": found}).encode())
            with contextlib.suppress(OSError):
                self.send_response(status)
                self.send_header("location", f"{server.url}/elsewhere")
                self.end_headers()
                self.wfile.write(body)

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/registry"
        server.asked, server.answer, server.may_answer = [], None, threading.Event()
        server.may_answer.set()
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.may_answer.set()
            server.shutdown()
