"""Defines `Model`, which is what users hold, and reads one from a file or a mapping."""

import os
from collections.abc import Mapping
from fractions import Fraction
from pathlib import Path
from typing import TypeAlias

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from theorems.errors import InputError
from theorems.linalg.numbers.arrays import Numbers, vector
from theorems.linalg.numbers.repeats import distinct
from verify.models.build.dependence import without_false_directions
from verify.models.parse.entries import located
from verify.models.parse.files import parse_yaml, read_document
from verify.models.parse.raw import Raw
from verify.models.parse.shapes import suggestion
from verify.models.parse.spec import NO_TARGET, Spec
from verify.models.parse.spec import Problem as Problem
from verify.models.replacing import SAME_EDGES, changes_in, keeps_kind_of_features, replaced
from verify.models.schema import read_spec
from verify.models.triad import without_legs
from verify.support.memory import collector_paused
from verify.support.spelling import option

FractionTable: TypeAlias = NDArray[np.object_]
"""A read-only array of `Fraction`s."""
_KEYS_FOR_READING = ("rescale", "exact_features", "feature_tolerance")
"""These say how a file's own numbers are read, so they cannot wait until it has been."""


class Model:
    """A validated model, as `load`, `from_dict`, `from_arrays` and `from_gymnasium` return it.

    A model never changes, and `replace` makes a variant. Its tables are read-only NumPy arrays of fractions, with the
    values of any parameters put in; `astype(float)` gives floats. They have a row for each of `states`, also for those
    that results drop. Two models are equal if they would be saved alike.

    Example:
        >>> import verify
        >>> model = verify.load("theta-2theta")
        >>> model.states, model.actions
        (('low', 'high'), ('left', 'right'))
        >>> model.behavior.astype(float).tolist()
        [[0.5, 0.5], [0.5, 0.5]]
    """

    def __init__(self, spec: Spec, like: "Model | None" = None) -> None:
        # `like` is a model with the same edges, which are then not built again.
        form = spec.form
        if like is None:
            problems = {target: form.problem(spec, target) for target in form.target_names or (NO_TARGET,)}
        else:
            problems = {target: form.refitted(spec, target, old) for target, old in like._problems.items()}
        while mended := without_false_directions(spec, problems.values()):
            spec, problems = mended, {target: form.refitted(mended, target, old) for target, old in problems.items()}
        self.spec = spec
        self._problems: dict[str, Problem] = problems

    @property
    def name(self) -> str:
        """The name that headlines and reports use. By default it is that of the file."""
        return self.spec.name

    @property
    def description(self) -> str:
        """The free text that describes the model, which may be empty."""
        return self.spec.description

    @property
    def targets(self) -> tuple[str, ...]:
        """The names of the target policies. A model for control may have none."""
        return self.spec.form.target_names

    @property
    def states(self) -> tuple[str, ...]:
        """The names of the states, in the order of the tables' rows."""
        return tuple(self.spec.states.labels)

    @property
    def actions(self) -> tuple[str, ...]:
        """The names of the actions. Chains have none."""
        return tuple(self.spec.form.actions.labels) if self.spec.form.actions else ()

    @property
    def features(self) -> FractionTable:
        """The features have a row for each state or, with action values, for each state and action."""
        return _shown(self.spec.form.evaluated(self.spec, self.spec.features))

    @property
    def behavior(self) -> FractionTable:
        """The behaviour gives the probability of each action in each state or, for two chains, of each next state."""
        return _shown(self.spec.form.policy(self.spec, None))

    @property
    def target(self) -> FractionTable:
        """The target has the shape of `behavior`. If there are several, use `policy`."""
        if len(self.targets) > 1:
            raise InputError(f"the model has several targets. Choose one of {', '.join(self.targets)} with `policy`.")
        return self.policy(self.target_name(None))

    def policy(self, target: str) -> FractionTable:
        """Return one of the target policies, in the shape of `behavior`.

        Args:
            target: One of the names in `targets`.

        Returns:
            A table of probabilities. Where the target is undefined, its row is 0.

        Example:
            >>> import verify
            >>> model = verify.load("theta-2theta", targets={"up": "right", "down": "left"})
            >>> model.policy("down").astype(int).tolist()
            [[1, 0], [1, 0]]
        """
        return _shown(self.spec.form.policy(self.spec, self.target_name(target)))

    @property
    def rewards(self) -> FractionTable:
        """The rewards are the expected ones for each state and action, with None where the state lacks the action.

        For two chains they have the shape in which they were given.
        """
        return _shown(self.spec.form.rewards(self.spec))

    def problem(self, target: str | None = None) -> Problem:
        """Return what the mathematics works on, for one target.

        :meta private:
        """
        return self._problems[self.target_name(target)]

    def require_target(self) -> "Model":
        """Return the model itself, unless it has no target.

        :meta private:
        """
        if not self.targets:
            raise InputError(
                "`target` is missing, and only `control` can do without one. Give the policy that is to be evaluated."
            )
        return self

    def target_name(self, target: str | None) -> str:
        self.require_target()
        if target is None and len(self.targets) > 1:
            raise InputError(
                f"the model has several targets. Choose one of {', '.join(self.targets)} with {option('target')}."
            )
        if target is not None and target not in self.targets:
            raise InputError(f"there is no target '{target}'. The targets are {', '.join(self.targets)}.")
        return self.targets[0] if target is None else target

    def replace(self, *, on_policy: bool = False, tabular: bool = False, **keys: Raw) -> "Model":
        """Return the same model with some of its keys given anew.

        Args:
            on_policy: Whether to evaluate the behaviour itself, with states weighted as it visits them.
            tabular: Whether to make the features one-hot. The initial weights become the old initial values.
            **keys: Any keys of a model file, with `lambda_` for `lambda`. Features and policies may take any form that
                `from_arrays` takes. None removes a key, but leaves `discount`, `lambda_` and `parameters` as they are.
                `parameters` changes only those that it names. New `states` or `actions` rename the old ones, in order.

        Returns:
            A new model, validated as a file would be.

        Example:
            >>> import verify
            >>> model = verify.load("theta-2theta").replace(features=[[2], [1]], lambda_=0.5)
            >>> verify.check(model).methods.td.stability
            'stable'
        """
        changes = changes_in(keys)
        spec = without_legs(replaced(self.spec, changes), on_policy, tabular)
        same_edges = set(changes) <= SAME_EDGES and keeps_kind_of_features(self.spec, changes) and not on_policy
        return self if spec is self.spec else Model(spec, self if same_edges else None)

    def to_dict(self) -> dict[str, Raw]:
        """Return the model in the schema of model files, with every number exact.

        Returns:
            Plain lists, mappings, integers and text, which `from_dict` reads back as the same model.

        Example:
            >>> import verify
            >>> verify.load("theta-2theta", discount=2 / 3).to_dict()["discount"]
            '2/3'
        """
        from verify.models.saving import document_of

        return document_of(self.spec)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file that holds the whole model, with every number exact.

        Args:
            path: The file to write. It is JSON if the name ends in .json, and otherwise YAML.

        Example:
            >>> import verify
            >>> model = verify.load("baird")
            >>> model.save("mine.yaml")
            >>> verify.load("mine.yaml") == model
            True
        """
        from verify.models.saving import save_document

        save_document(self.to_dict(), Path(path))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and self.to_dict() == other.to_dict()

    def __repr__(self) -> str:
        return f"<Model {self.name!r}>"


ModelSource: TypeAlias = Model | str | os.PathLike[str]


def problem_of(spec: Spec, target: str) -> Problem:
    return spec.form.problem(spec, target)


def _shown(entries: Numbers) -> FractionTable:
    """A read-only copy with Python's fractions in the place of FLINT's."""
    kinds, positions = distinct(entries.reshape(-1))
    kinds = vector(Fraction(int(kind.p), int(kind.q)) if isinstance(kind, fmpq) else kind for kind in kinds)
    table = kinds[positions].reshape(entries.shape)
    table.flags.writeable = False
    return table[()]


def example_files() -> dict[str, Path]:
    return dict(sorted((file.stem, file) for file in Path(__file__).with_name("builtin").glob("*.yaml")))


@collector_paused()
def load(source: ModelSource, *, on_policy: bool = False, tabular: bool = False, **keys: Raw) -> Model:
    """Read a model from a file, or take a built-in example.

    Args:
        source: The path of a YAML, JSON or .npz file, the name of an example, or a model. Raw CSV files that a file
            names are looked for beside it.
        on_policy: Whether to evaluate the behaviour itself, with states weighted as it visits them.
        tabular: Whether to make the features one-hot.
        **keys: Keys such as `discount`, `lambda_`, `time_limit` and `parameters`, which override the model's own as in
            `Model.replace`.

    Returns:
        The validated model.

    Raises:
        InputError: The file cannot be read, or the model breaks an assumption. The message names the place and the fix.

    Example:
        >>> import verify
        >>> model = verify.load("theta-2theta", discount=0.5)
        >>> verify.check(model).methods.td.stability
        'stable'
    """
    if isinstance(source, Model):
        return source.replace(on_policy=on_policy, tabular=tabular, **keys)
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"expected a model, a path or an example's name, not a {type(source).__name__}. See `from_dict`."
        )
    path, examples = Path(source), example_files()
    reading = {key: keys[key] for key in _KEYS_FOR_READING if keys.get(key) is not None}
    with located(os.fspath(source)):
        if os.fspath(source) in examples and not os.path.isfile(path):
            document = parse_yaml(examples[os.fspath(source)].read_bytes())
        elif not os.path.exists(path):
            hint = suggestion(path.stem, examples) or " `tdverify examples` lists the examples."
            raise InputError(f"there is no such file or built-in example.{hint}")
        elif path.suffix.lower() == ".npz":
            from verify.models.importers.arrays import read_npz

            document = read_npz(path, reading)
        else:
            document = read_document(path)
        if isinstance(document, dict):
            document |= reading
        spec = replaced(read_spec(document, path.stem, path.parent), changes_in(keys))
        return Model(without_legs(spec, on_policy, tabular))


@collector_paused()
def from_dict(mapping: Mapping[str, object]) -> Model:
    """Make a model from a mapping in the schema of model files.

    Args:
        mapping: The keys of a model file. Numbers may be text, or those of Python, NumPy or SymPy. A table may be a
            list, a mapping, an array, a sparse matrix, a DataFrame or the path of a CSV file. Data that has labels is
            matched by them, and other data by position.

    Returns:
        The validated model.

    Example:
        >>> import verify
        >>> model = verify.from_dict({
        ...     "behavior_chain": [["1/2", "1/2"], ["1/2", "1/2"]],
        ...     "target_chain": [[0, 1], [0, 1]],
        ...     "features": [[1], [2]],
        ...     "discount": 0.9,
        ... })
        >>> verify.check(model).methods.td.stability
        'unstable'
    """
    return Model(read_spec(mapping))
