"""C's expressions and functions, for each format that holds C or C++."""

from typing import ClassVar

from gambeta.export.code import CurlyPrinter, Lines
from gambeta.export.header import plain
from gambeta.export.names import Namespace
from gambeta.export.outline import Outline
from gambeta.language.functions import FORMULAS
from gambeta.language.printer import ATOM, Printed
from gambeta.language.tree import Apply, Label

_RESERVED = """
alignas alignof and and_eq asm assert auto bitand bitor bool break case catch char char8_t char16_t
char32_t class co_await co_return co_yield compl complex concept const const_cast consteval
constexpr constinit continue decltype default delete do double dynamic_cast else enum errno explicit
export extern false far float for friend goto i386 if imaginary inline int linux long
math_errhandling mutable namespace near new noexcept noreturn not not_eq nullptr offsetof operator
or or_eq private protected public register reinterpret_cast requires restrict return self short
signed sizeof static static_assert static_cast std stderr stdin stdout struct switch template this
thread_local throw true try typedef typeid typename typeof typeof_unqual union unix unsigned using
virtual void volatile wchar_t while xor xor_eq
fabs sqrt sin cos tan tanh atan2 exp log floor pow isfinite
"""
RESERVED = tuple(_RESERVED.split())
"""Keywords and lower-case macros. Names are put in lower case, to stay clear of other macros."""

_IF_GCC = "#if defined(__GNUC__) && !defined(__clang__)"
NO_FUSING = [
    "/* A fused multiply-add rounds differently, and would move the thresholds. */",
    _IF_GCC,
    "#pragma GCC push_options",
    '#pragma GCC optimize("fp-contract=off")',
    "#elif defined(_MSC_VER) && !defined(__clang__)",
    "#pragma fp_contract(off)",
    "#else",
    "#pragma STDC FP_CONTRACT OFF",
    "#endif",
]
FUSING_AS_BEFORE = [
    _IF_GCC,
    "#pragma GCC pop_options",
    "#elif defined(__clang__) || !defined(_MSC_VER)",
    "#pragma STDC FP_CONTRACT DEFAULT",
    "#endif",
]


def comment(lines: Lines) -> Lines:
    """The lines as one comment."""
    safe = [n.replace("*/", "* /").replace("/*", "/ *").replace("??", "? ?") for n in lines]
    if len(safe) == 1:
        return [f"/* {safe[0]} */"]
    return [f"/* {safe[0]}", *(f" * {line}".rstrip() for line in safe[1:]), " */"]


def remarked(line: str, note: str) -> str:
    """The line, with a comment if there is anything to say."""
    return f"{line} {comment([plain(note)])[0]}" if note else line


def string(text: str) -> str:
    """A string literal, in UTF-8."""
    spelt = (chr(b) if 32 <= b < 127 and b not in b'"\\?' else f"\\{b:03o}" for b in text.encode())
    return f'"{"".join(spelt)}"'


class CPrinter(CurlyPrinter):
    """The values of enums are named constants."""

    spelling: ClassVar = {**CurlyPrinter.spelling, "abs": "fabs"}
    prefix = ""
    """What starts the name of each function and constant."""

    def __init__(self, outline: Outline, variables: Namespace, constants: Namespace) -> None:
        super().__init__(outline, variables)
        self._constants = constants

    def constant(self, key: object, wanted: str) -> str:
        """A name in capitals."""
        return self._constants(key, f"{self.prefix}{wanted}".upper())

    def enum_value(self, label: Label) -> str:
        return self.constant(label, f"{label.enum} {label.text}")

    def call(self, call: Apply) -> Printed:
        text, _ = super().call(call)
        return (self.prefix + text if call.op in FORMULAS else text), ATOM

    def enum_values(self) -> dict[str, float]:
        """Each value that the code names, or that the host needs a name for."""
        labels = [
            Label(word, port.name, position)
            for port in (*self.outline.inputs, *self.outline.outputs)
            for position, word in enumerate(port.words, port.first)
        ]
        return {self(n): float(n.position) for n in (*labels, *self.outline.enum_values)}

    def functions(self, qualifier: str) -> Lines:
        """The definitions of the formulas that are called."""
        lines = []
        for name in self.outline.formulas:
            parameters = ", ".join(f"double {p}" for p in FORMULAS[name].parameters)
            head = f"{qualifier} double {self.prefix}{name}({parameters})"
            lines += [f"{head} {{", f"    return {self.formula(name)};", "}", ""]
        return lines[:-1]
