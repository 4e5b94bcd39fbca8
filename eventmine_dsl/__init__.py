"""Extract nested events from text. See docs/api.md.

A name is imported when it is first used, so that light work never waits for heavy libraries.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from eventmine_dsl.api import *  # noqa: F403

    __version__: str
else:

    def __getattr__(name: str) -> object:
        if name == "__version__":
            return import_module("importlib.metadata").version("eventmine-dsl")
        # `from eventmine_dsl import errors` asks here first, and must not load the whole API.
        if name == "__all__" or not import_module("importlib.util").find_spec(f"{__name__}.{name}"):
            api = import_module("eventmine_dsl.api")
            if name in ("__all__", *api.__all__):
                return getattr(api, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__getattr__("__all__")})
