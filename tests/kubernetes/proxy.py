"""Stands between allot and the API server, and spoils the requests that a test chooses."""

import contextlib
import http.client
import http.server
import json
import re
import socket
import threading


class Exchange(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def handle(self):
        self.upstream = self.server.lab.connect()
        with contextlib.closing(self.upstream), contextlib.suppress(OSError, http.client.HTTPException):
            super().handle()

    def serve(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.action_for(f"{self.command} {self.path}")(self)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = serve

    def log_message(self, *_):
        pass

    def forward(self):
        self.upstream.request(self.command, self.path, self.body or None, dict(self.headers))
        return self.upstream.getresponse()

    def answer(self, status, body, **headers):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


def pass_on(exchange):
    reply = exchange.forward()
    if "watch=1" not in exchange.path or reply.status != 200:
        exchange.answer(reply.status, reply.read())
        return
    exchange.server.watches.append(exchange.connection)
    exchange.close_connection = True
    exchange.send_response(200)
    exchange.end_headers()
    for line in reply:
        if exchange.connection not in exchange.server.muted:
            exchange.wfile.write(line)


def lose_reply(exchange):
    exchange.forward().read()
    exchange.close_connection = True


def lose_request(exchange):
    exchange.close_connection = True


def throttle(exchange):
    exchange.answer(429, {"message": "Too many requests, please try again later."}, **{"Retry-After": 1})


def answer(status, body):
    return lambda exchange: exchange.answer(status, body)


expire = answer(200, json.dumps({"type": "ERROR", "object": {"code": 410, "reason": "Expired"}}).encode() + b"\n")


class Proxy(http.server.ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, lab):
        super().__init__(("127.0.0.1", 0), Exchange)
        self.lab = lab
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.watches, self.muted, self._rules = [], [], [], []
        self._lock = threading.Lock()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def spoil(self, pattern, action, times=float("inf"), after=0):
        """Of the requests that match, it lets `after` pass. The rule that it returns counts its `hits`."""
        rule = {"pattern": pattern, "action": action, "times": times, "after": after, "hits": 0}
        self._rules.append(rule)
        return rule

    def heal(self):
        self._rules.clear()

    def action_for(self, request):
        with self._lock:
            self.requests.append(request)
            for rule in list(self._rules):
                if rule["hits"] < rule["times"] and re.search(rule["pattern"], request):
                    rule["after"] -= 1
                    if rule["after"] < 0:
                        rule["hits"] += 1
                        return rule["action"]
        return pass_on

    def mute_watches(self):
        """Those that are open stay so, and carry nothing more."""
        self.muted += self.watches

    def cut_watches(self):
        while self.watches:
            with contextlib.suppress(OSError):
                self.watches.pop().shutdown(socket.SHUT_RDWR)

    def close(self):
        self.shutdown()
        self.cut_watches()
        self.server_close()
