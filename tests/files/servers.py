"""Servers on loopback that behave as services do."""

import os
import socket
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def _web(answer):
    """`answer` takes a request's method and path, and gives the status, the headers and the body."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, headers, body = answer(self.command, self.path)
            self.send_response(status)
            for name, value in (headers | {"Content-Length": len(body)}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def one_time_links(files, encoding=None):
    """Any request spends a file's link. Gives the address and the requests so far."""
    left, requests = dict(files), []

    def answer(method, path):
        requests.append(f"{method} {path}")
        if path[1:] not in left:
            return 403, {}, b""
        return 200, {"Content-Encoding": encoding} if encoding else {}, left.pop(path[1:])

    with _web(answer) as address:
        yield address, requests


def rate_limited(behind, refusals):
    """Answers 429 so many times, and then sends each request on to the server behind it."""
    left = iter(range(refusals))
    return _web(lambda _, path: (307, {"Location": behind + path}, b"") if next(left, None) is None else (429, {}, b""))


@contextmanager
def sftp_server(root, password, keys):
    """Serves a folder, for reading. Gives its port and the passwords that it was sent."""
    import paramiko

    class Login(paramiko.ServerInterface):
        def check_auth_password(self, username, given):
            logins.append(given)
            return paramiko.AUTH_SUCCESSFUL if given == password else paramiko.AUTH_FAILED

        def check_channel_request(self, kind, number):
            return paramiko.OPEN_SUCCEEDED

    class Opened(paramiko.SFTPHandle):
        def stat(self):
            return paramiko.SFTPAttributes.from_stat(os.fstat(self.readfile.fileno()))

    class Files(paramiko.SFTPServerInterface):
        def stat(self, path):
            file = root / path.lstrip("/")
            return paramiko.SFTPAttributes.from_stat(file.stat()) if file.exists() else paramiko.SFTP_NO_SUCH_FILE

        def list_folder(self, path):
            return [paramiko.SFTPAttributes.from_stat(f.stat(), f.name) for f in (root / path.lstrip("/")).iterdir()]

        def open(self, path, flags, attributes):
            opened = Opened(flags)
            opened.readfile = (root / path.lstrip("/")).open("rb")
            return opened

    logins, transports = [], []

    def serve(listening):
        with suppress(OSError):  # the socket is closed
            while True:
                transports.append(transport := paramiko.Transport(listening.accept()[0]))
                for key in keys:
                    transport.add_server_key(key)
                transport.set_subsystem_handler("sftp", paramiko.SFTPServer, Files)
                transport.start_server(threading.Event(), Login())

    with socket.create_server(("127.0.0.1", 0)) as listening:
        threading.Thread(target=serve, args=(listening,), daemon=True).start()
        try:
            yield listening.getsockname()[1], logins
        finally:
            for transport in transports:
                transport.close()
