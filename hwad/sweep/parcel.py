"""Work for a fresh process, with all that makes it run there as it would here."""

import pickle
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import cloudpickle

Work = Callable[[], Any]


@dataclass(frozen=True)
class Parcel:
    content: bytes
    # The modules whose code it holds.
    modules: list[str]
    settings: dict[str, Any]

    @classmethod
    def of(cls, work: Work, with_own_code: bool) -> Parcel | None:
        """None if it cannot be pickled.

        In a session, a user's module can differ from its file: the file was edited, or a value was set after import.
        """
        # Here, so that the commands that only read results do not wait for it.
        import sklearn

        modules = _own_modules() if with_own_code else []
        added = [sys.modules[name] for name in set(modules) - cloudpickle.list_registry_pickle_by_value()]
        for module in added:
            cloudpickle.register_pickle_by_value(module)
        try:
            return cls(cloudpickle.dumps(work), modules, sklearn.get_config())
        except Exception:
            return None
        finally:
            for module in added:
                cloudpickle.unregister_pickle_by_value(module)

    def run(self) -> Any:
        """Only in a worker, which from then on cannot import those modules from their files."""
        import sklearn

        sys.modules.update(dict.fromkeys(self.modules))  # type: ignore[arg-type]
        with sklearn.config_context(**self.settings):
            return pickle.loads(self.content)()


def _own_modules() -> list[str]:
    """The imported top-level modules that are neither Python's, hwad's nor an installed library's."""
    own = []
    for name, module in list(sys.modules.items()):
        if "." in name or name in sys.stdlib_module_names or name in {"hwad", "__main__"}:
            continue
        spec = getattr(module, "__spec__", None)
        if spec is not None and spec.name == name == module.__name__:
            places = spec.submodule_search_locations or ([spec.origin] if spec.has_location else [])
            if places and not any(_holds_libraries(Path(place).parent) for place in places):
                own.append(name)
    return own


@cache
def _holds_libraries(folder: Path) -> bool:
    return any(part.endswith("-packages") for part in folder.parts) or any(folder.glob("*.dist-info"))
