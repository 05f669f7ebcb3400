"""Where an environment comes from, in a form that a worker process can make again."""

import copy
import importlib
import numbers
import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import cloudpickle
import gymnasium
from gymnasium.envs import registration
from gymnasium.utils import EzPickle

from gambeta.errors import GambetaError, unknown

Source = Callable[[], gymnasium.Env]


@dataclass(frozen=True)
class Registered:
    """An environment from Gymnasium's registry.

    Attributes:
        spec: Its id if `module` registers it. Otherwise its whole entry, because a worker's
            registry lacks what a script or notebook added.
        folder: The current directory when `module` was first imported.
    """

    spec: registration.EnvSpec | str
    options: Mapping[str, Any]
    module: str = ""
    folder: str = ""

    def __call__(self, **options: Any) -> gymnasium.Env:
        if self.module:
            _import(self.module, self.folder)
        options = {"disable_env_checker": True, **copy.deepcopy(self.options), **options}
        try:
            return gymnasium.make(self.spec, **options)
        except gymnasium.error.DependencyNotInstalled as error:
            if "box2d" in str(error).lower():
                raise GambetaError(
                    "this environment needs Box2D and pygame. "
                    "Install them with: pip install box2d pygame-ce"
                ) from None
            raise GambetaError(str(error)) from None


def registered(identifier: str, options: Mapping[str, Any]) -> Registered:
    """The source for `Name-v0` or `module:Name-v0`. With no version it is the latest."""
    module, _, name = identifier.rpartition(":")
    folder = os.getcwd()
    if module:
        _import(module, folder)
    versions = [
        spec
        for spec in gymnasium.registry.values()
        if name in (spec.id, registration.get_env_id(spec.namespace, spec.name, None))
    ]
    if not versions:
        raise unknown("Gymnasium environment", name, gymnasium.registry)
    spec = max(versions, key=lambda spec: spec.version or 0)
    if module:
        return Registered(spec.id, options, module, folder)
    return _portable(Registered(_travelling(spec), options))


def _travelling(spec: registration.EnvSpec) -> registration.EnvSpec:
    if isinstance(spec.entry_point, str) and spec.entry_point.startswith("__main__:"):
        # A worker has another main module, so the class itself must travel.
        creator: Any = registration.load_env_creator(spec.entry_point)
        return replace(spec, entry_point=creator)
    return spec


def with_registration(source: Source, made: gymnasium.Env) -> Source:
    """The source, made to work in a process whose registry lacks the id that it asks for."""
    spec = made.unwrapped.spec
    if isinstance(source, Registered | Copied) or not spec or spec.id not in gymnasium.registry:
        return source
    entry = _portable(_travelling(gymnasium.registry[spec.id]))

    def make() -> gymnasium.Env:
        gymnasium.registry.setdefault(entry.id, entry)
        return source()

    return make


class Copied:
    """Copies of an environment as it was when it was given."""

    def __init__(self, environment: gymnasium.Env) -> None:
        self._snapshot = copy.deepcopy(_portable(environment))
        # EzPickle copies by calling the constructor again, which loses whatever was set later.
        core = environment.unwrapped
        self._settings = {
            name: value
            for name, value in (vars(core) if isinstance(core, EzPickle) else {}).items()
            if isinstance(value, numbers.Number | str | registration.EnvSpec)
        }

    def __call__(self) -> gymnasium.Env:
        environment = copy.deepcopy(self._snapshot)
        vars(environment.unwrapped).update(self._settings)
        return environment


def given(environment: Any) -> Source:
    """The source for a factory, or for an instance, of which only copies are ever used."""
    if isinstance(environment, gymnasium.Env):
        return Copied(environment)
    if not callable(environment):
        raise GambetaError(
            f"found {environment!r:.80}. "
            "Pass one gymnasium.Env, or a function of no arguments that returns one."
        )
    return _portable(environment)


def _portable(value: Any) -> Any:
    try:
        cloudpickle.dumps(value)
    except Exception as error:
        raise GambetaError(
            f"the environment cannot be copied to a worker process ({error}). Pass a function "
            "that makes a new one, such as `lambda: MyEnv()`, and open any file, lock, "
            "connection or window inside it."
        ) from None
    return value


def _import(module: str, folder: str) -> None:
    if folder not in sys.path:
        # Last, so that a stray file cannot hide a library.
        sys.path.append(folder)
    try:
        importlib.import_module(module)
    except ModuleNotFoundError as error:
        if not f"{module}.".startswith(f"{error.name}."):
            raise
        raise GambetaError(
            f"there is no module '{module}'. Put it in the current directory, or install it."
        ) from None
