"""Checks an SFTP server's key against known_hosts before the login is sent. Left alone, fsspec accepts any key."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import paramiko

from evalreport.errors import RunError

_KNOWN_HOSTS = ("~/.ssh/known_hosts", "/etc/ssh/ssh_known_hosts")


class CheckedTransport(paramiko.Transport):  # type: ignore[misc]
    def __init__(self, host: str, port: int, socket: Any, **options: Any) -> None:
        super().__init__(socket, **options)
        self._entry = host.lower() if port == 22 else f"[{host.lower()}]:{port}"
        self._scan = f"ssh-keyscan {'' if port == 22 else f'-p {port} '}{host} >> ~/.ssh/known_hosts"

    def start_client(self, event: Any = None, timeout: float | None = None) -> None:
        known = set(_known_keys(self._entry))
        # A server has keys of several kinds, of which only one may be known. RSA has a name for each hash.
        kinds = {kind for kind, _ in known}
        options = self.get_security_options()
        options.key_types = sorted(options.key_types, key=lambda k: ("ssh-rsa" if "rsa" in k else k) not in kinds)
        super().start_client(event, timeout)
        key = self.get_remote_server_key()
        if (key.get_name(), key.get_base64()) in known:
            return
        self.close()
        if known:
            raise RunError(
                f"The SFTP server {self._entry} shows another key than known_hosts has for it, so the login was not"
                f" sent. Someone may be posing as the server.\nIf its owner confirms the key {key.fingerprint}, run:"
                f" ssh-keygen -R '{self._entry}' && {self._scan}"
            )
        raise RunError(
            f"The SFTP server {self._entry} is not in ~/.ssh/known_hosts, so the login was not sent.\n"
            f"If its owner confirms the key {key.fingerprint}, run: {self._scan}"
        )


def _known_keys(host: str) -> Iterator[tuple[str, str]]:
    """Each key's kind and text. paramiko's own reader fails on a file with a @cert-authority or @revoked line."""
    lines: list[list[str]] = []
    for file in _KNOWN_HOSTS:
        with suppress(OSError):
            lines += map(str.split, Path(file).expanduser().read_text(errors="replace").splitlines())
    revoked = {field for fields in lines if fields[:1] == ["@revoked"] for field in fields}
    for names, kind, key, *_ in (fields for fields in lines if len(fields) > 2 and fields[0][0] not in "#@"):
        is_hashed = names.startswith("|1|") and paramiko.HostKeys.hash_host(host, names) == names
        if (is_hashed or host in names.lower().split(",")) and key not in revoked:
            yield kind, key
