"""What a function's code names, read from its bytecode, which exists even where the source does not."""

import dis
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from types import CodeType
from typing import Literal, NamedTuple

_ATTRIBUTE_LOADS = ("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR")
_ATTRIBUTE_USES = (*_ATTRIBUTE_LOADS, "STORE_ATTR", "DELETE_ATTR", "IMPORT_FROM")
_GLOBAL_USES = ("LOAD_GLOBAL", "STORE_GLOBAL", "DELETE_GLOBAL", "LOAD_NAME")
_BY_NAME = ("getattr", "setattr", "delattr", "vars", "attrgetter", "methodcaller")
_FILLERS = ("EXTENDED_ARG", "NOP", "PUSH_NULL")


class Operand(NamedTuple):
    """An expression such as `Mode.FAST`: a constant or the name of a variable, and the attributes read from it."""

    kind: Literal["constant", "variable", "local", "computed"]
    """A `variable` is a global, or belongs to a closure."""
    root: object = None
    attributes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Mentions:
    """All that some code names, together with the functions and comprehensions inside it."""

    globals: tuple[str, ...]
    attributes: tuple[str, ...]
    """With its strings, any of which may be handed to `getattr`."""
    dotted: tuple[tuple[object, str], ...]
    """Each name that is followed by an attribute, with that attribute, such as ("np", "random")."""
    bare: frozenset[object]
    """The variables that are used whole, as in `Agent()`, and not only for an attribute, as in `Agent.CAP`."""
    imports: tuple[str, ...]
    identity_tests: tuple[tuple[Operand, Operand], ...]
    """The two sides of each `is` and `is not`."""
    first_arguments: tuple[tuple[str, Operand], ...]
    """Each global with what is loaded next. If the global is called, that begins its first argument."""
    computes_attribute_names: bool
    """Whether it may use attributes that it does not name, as `vars(self)` and `getattr(self, name)` do."""


@lru_cache(maxsize=4096)
def mentions(code: CodeType) -> Mentions:
    globals_, attributes, dotted, imports, tests, arguments = [], [], [], [], [], []
    bare, computes_names = set(), False
    for part in _nested(code):
        instructions = [own for own in dis.get_instructions(part) if own.opname not in _FILLERS]
        attributes += [text for text in part.co_consts if isinstance(text, str) and text.isidentifier()]
        for own, following in pairwise(instructions):
            if _root(own).kind == "variable" and following.opname not in _ATTRIBUTE_USES:
                bare.add(own.argval)
        for position, instruction in enumerate(instructions):
            if instruction.opname in _GLOBAL_USES:
                globals_.append(instruction.argval)
                arguments.append((instruction.argval, _root(instructions[position + 1])))
                if instruction.argval in _BY_NAME:
                    computes_names |= not _name_is_literal(instructions[position + 2 :])
            elif instruction.opname in _ATTRIBUTE_USES:
                attributes.append(instruction.argval)
                dotted.append((instructions[position - 1].argval, instruction.argval))
            elif instruction.opname == "IMPORT_NAME":
                imports.append(instruction.argval)
            elif instruction.opname == "IS_OP":
                right, start = _operand_before(instructions, position)
                left = right if right.kind == "computed" else _operand_before(instructions, start)[0]
                # These are the variables with which pytest rewrites an assertion, which decides no value.
                if not str(right.root).startswith("@py_"):
                    tests.append((left, right))
    computes_names |= "__dict__" in attributes
    return Mentions(
        tuple(dict.fromkeys(globals_)),
        tuple(dict.fromkeys(attributes)),
        tuple(dotted),
        frozenset(bare - {"__class__"}),
        tuple(imports),
        tuple(tests),
        tuple(arguments),
        computes_names,
    )


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _name_is_literal(instructions: Sequence[dis.Instruction]) -> bool:
    """For the instructions that follow the `self` of `getattr(self.config, "cap", 1)`."""
    rest = [instruction.opname for instruction in instructions if instruction.opname not in _ATTRIBUTE_LOADS]
    is_joined = any(name.startswith(("BINARY", "FORMAT", "CONVERT")) for name in rest[1:3])
    return rest[:1] == ["LOAD_CONST"] and not is_joined


def _operand_before(instructions: Sequence[dis.Instruction], end: int) -> tuple[Operand, int]:
    """The operand that ends just before a position, and the position at which it begins."""
    start = end - 1
    while instructions[start].opname in _ATTRIBUTE_LOADS:
        start -= 1
    attributes = tuple(instruction.argval for instruction in instructions[start + 1 : end])
    return _root(instructions[start])._replace(attributes=attributes), start


def _root(instruction: dis.Instruction) -> Operand:
    if instruction.opname in ("LOAD_CONST", "LOAD_SMALL_INT"):
        return Operand("constant", instruction.argval)
    if instruction.opname in ("LOAD_GLOBAL", "LOAD_DEREF"):
        return Operand("variable", instruction.argval)
    if "LOAD_FAST" in instruction.opname:
        # From Python 3.13 one instruction may name two locals, and then the second is the one on top.
        return Operand("local", instruction.argval if isinstance(instruction.argval, str) else instruction.argval[1])
    return Operand("computed")
