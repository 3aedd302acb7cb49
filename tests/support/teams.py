"""A service that several teams share."""

import hashlib

import httpx

from tests.support.harness import Service

KEYS = {
    "ann": ("growth", "write"),
    "checkout": ("growth", "predict"),
    "bo": ("risk", "write"),
    "cy": ("default", "write"),
}


def secret(name):
    return f"secret-of-{name}"


def keys_file(names=KEYS):
    return "".join(
        f'[[keys]]\nname = "{name}"\nworkspace = "{KEYS[name][0]}"\nrole = "{KEYS[name][1]}"\n'
        f'sha256 = "{hashlib.sha256(secret(name).encode()).hexdigest()}"\n\n'
        for name in names
    )


class Member(Service):
    """A running service, as the holder of one key sees it."""

    def __init__(self, service, name):
        vars(self).update(vars(service))
        headers = {"Authorization": f"Bearer {secret(name)}"}
        self.http = httpx.Client(base_url=self.url, headers=headers, timeout=120, trust_env=False)

    def stop(self):
        self.http.close()
