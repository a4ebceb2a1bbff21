"""Object-store URLs, and keeping their credentials out of everything that is shown.

A URL may carry a key and pyarrow's options, as in `s3://KEY:SECRET@bucket/runs?region=eu-west-1`.
"""

import os
import re
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlencode

_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://")
# A secret may hold unescaped slashes, so after `user:` everything up to the last @ goes.
_USER = r"(?:[^/:@{end}]{{0,1000}}:[^{end}]{{0,4000}}|[^/{end}]{{0,4000}})@"
_QUERY = r"\?(?=[\w.%-]+=)"
_END = r"\s\"'"
_USER_IN_TEXT = re.compile(r"(?P<scheme>[A-Za-z0-9+.-]{0,40}://)(?P<user>" + _USER.format(end=_END) + ")")
# Azure puts the container where other stores put the user: abfs://CONTAINER[:KEY]@ACCOUNT.dfs.core.windows.net.
_CONTAINER = re.compile(
    r"(?i:(?:fsspec\+)?(?:abfss?|wasbs?|az))://([a-z0-9$][a-z0-9-]{0,62})(?:@|:\S{0,4000}@\w+\.(?:dfs|blob)\.)"
)
# pyarrow hands these to fsspec as they are, so nothing would decode them.
_FSSPEC_SCHEMES = ("hf://", "fsspec+")
_QUERY_IN_TEXT = re.compile(rf"(://[^{_END}]{{0,4000}}?){_QUERY}[^{_END}]*")
_PARTS = re.compile(rf"(.*?://)({_USER.format(end=chr(0))})?(.*?)(?:{_QUERY}(.*))?", re.DOTALL)


def is_url(text: str) -> bool:
    return _SCHEME.match(text) is not None


def redact(text: str) -> str:
    """The text, with the user, password and query taken out of each URL in it.

    >>> redact('paths = ["s3://KEY:se/cret@bucket/runs?session_token=abc"]')
    'paths = ["s3://bucket/runs"]'
    """
    return _QUERY_IN_TEXT.sub(r"\1", _USER_IN_TEXT.sub(lambda url: url["scheme"] + _container(text, url.start()), text))


def _container(text: str, start: int = 0) -> str:
    """The `CONTAINER@` of the Azure URL that starts here, else nothing."""
    found = _CONTAINER.match(text, start)
    return f"{found[1]}@" if found else ""


class Url:
    """A URL, split into what may be shown and what may not."""

    def __init__(self, text: str) -> None:
        parts = _PARTS.fullmatch(text)
        assert parts is not None
        self.scheme, self._user, self.location, self._query = parts.groups("")
        self.scheme = self.scheme.lower()
        self._container = _container(text)

    def __str__(self) -> str:
        return self.scheme + self._container + self.location

    def connect(self) -> tuple[Any, str]:
        """The pyarrow filesystem, and the path within it."""
        from pyarrow.fs import FileSystem

        if self.scheme.startswith(_FSSPEC_SCHEMES):
            return FileSystem.from_uri(f"{self.scheme}{self._user}{self.location}{self._query and '?' + self._query}")
        user = ":".join(quote(unquote(part), safe="") for part in self._user[:-1].split(":", 1))
        options = (_s3_environment() if self.scheme == "s3://" else {}) | dict(parse_qsl(self._query))
        query = f"?{urlencode(options)}" if options else ""
        return FileSystem.from_uri(f"{self.scheme}{user and user + '@'}{quote(unquote(self.location), '/:')}{query}")


def _s3_environment() -> dict[str, str]:
    """Given neither of these, pyarrow would ask AWS for the bucket's region, wherever the bucket really is."""
    options = {
        "endpoint_override": os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL"),
        "region": os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION"),
    }
    return {key: value for key, value in options.items() if value}
