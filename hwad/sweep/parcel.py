"""Work for a fresh process, with all that makes it run there as it would here."""

import io
import pickle
import sys
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

import cloudpickle

from hwad.sweep.own_code import changes_in_a_copy, is_own, own_modules

Work = Callable[[], Any]


class OwnCode(Enum):
    """What becomes of work that holds the user's own code."""

    # Such code can depend on anything in a session, so only there is it sure to give the same results.
    STAYS = auto()
    # As the session has it. A module's file may have been edited since, or a value set after its import.
    COPIED = auto()
    # From its files, which is all that the command line knows of it.
    IMPORTED = auto()


class _Packer(cloudpickle.Pickler):
    def __init__(self, file: io.BytesIO, own_code: OwnCode, modules: list[str]) -> None:
        super().__init__(file)
        self.own_code, self.modules = own_code, modules

    def reducer_override(self, value: Any) -> Any:
        if self.own_code is OwnCode.STAYS and is_own(value, self.modules):
            raise pickle.PicklingError("the user's own code stays in the session")
        if self.own_code is not OwnCode.IMPORTED and changes_in_a_copy(value, self.modules):
            raise pickle.PicklingError("a copy would act otherwise")
        return super().reducer_override(value)


@dataclass(frozen=True)
class Parcel:
    content: bytes
    # The modules whose code it may hold.
    modules: list[str]
    settings: dict[str, Any]

    @classmethod
    def of(cls, work: Work, own_code: OwnCode) -> Parcel | None:
        """None if the work cannot leave this process."""
        # Here, so that the commands that only read results do not wait for it.
        import sklearn

        modules, file = [] if own_code is OwnCode.IMPORTED else own_modules(), io.BytesIO()
        added = [sys.modules[name] for name in set(modules) - cloudpickle.list_registry_pickle_by_value()]
        for module in added:
            cloudpickle.register_pickle_by_value(module)
        try:
            _Packer(file, own_code, modules).dump(work)
            return cls(file.getvalue(), modules, sklearn.get_config())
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
