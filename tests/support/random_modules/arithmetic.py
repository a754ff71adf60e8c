"""Registers that rules update, a bounded number of times, with the prelude's operators."""

import re

from support.random_modules.parts import RuleText, StatePart, call

EDGES = [2**bits + offset for bits in (28, 30, 31, 32, 62, 63, 64) for offset in (-1, 0)]
LITERALS = {
    "Bool": ["true", "false"],
    "Nat": [*"01122335789", "10", "65", "255", "1000003", *map(str, EDGES), str(10**30)],
    "Int": [*"001237", "-1", "-1", "-2", "-7", "-100", *(str(-edge) for edge in EDGES[3:])],
    "Rat": ["0", "2", "1/2", "-1/3", "22/7", "-5/2", f"{2**64 + 1}/3"],
    "Float": [
        *("0.0", "-0.0", "1.0", "-1.0", "0.1", "0.5", "2.0", "-2.5", "3.0", "100.25"),
        *("1.0e+19", "1.0e+308", "4.9e-324", "Infinity", "-Infinity"),
    ],
    "String": ['""', '"a"', '"b"', '"ab"', '"Hello, w"', '"12"', '"-3/4"', '"1.5"', r'"\n\"\303"'],
    "Qid": ["'a", "'b", "'ab", "'x1", "'"],
}
_ORDERS = ("<", "<=", ">", ">=", "==", "=/=")
# A sort's name stands for an expression of that sort, and `Small` for a number below 70.
# The modulus of `modExp` is never zero, on which Maude crashes.
_INTEGER = [
    *(f"(@ {operator} @)" for operator in ("+", "+", "*", "*", "quo", "rem", "xor", "&", "|")),
    *(f"{function}(@, @)" for function in ("min", "max", "gcd", "lcm")),
    *("(@ >> Small)", "(@ << Small)", "((@ rem 1000) ^ Small)"),
]
FORMS = {
    "Bool": [
        *(f"(Bool {operator} Bool)" for operator in ("and", "or", "xor", "implies", "==")),
        *(
            f"({sort} {order} {sort})"
            for sort in ("Nat", "Int", "Rat", "Float", "String")
            for order in _ORDERS
        ),
        *("(not Bool)", "(Nat divides Nat)", "(Int divides Int)", "(Qid == Qid)"),
        *("(Int :: NzNat)", "(Float =[ 0.5 ] Float)", "(find(String, String, 0) == notFound)"),
    ],
    "Nat": [
        *(form.replace("@", "Nat") for form in _INTEGER),
        *("(s Nat)", "sd(Nat, Nat)", "modExp(Nat, Nat, s Nat)", "abs(Int)", "length(String)"),
        *("ascii(substr(String, 0, 1))", "find(String, String, Small)"),
        "rfind(String, String, Small)",
    ],
    "Int": [
        *(form.replace("@", "Int") for form in _INTEGER),
        *("_-_(Int, Int)", "_-_(Nat, Nat)", "(- Int)", "(- Nat)", "(~ Int)", "(Int + Nat)"),
        *(f"{function}(Rat)" for function in ("trunc", "floor", "ceiling")),
    ],
    "Rat": [
        *(f"(Rat {operator} Rat)" for operator in ("+", "*", "/", "quo", "rem")),
        *(f"{function}(Rat, Rat)" for function in ("_-_", "min", "max", "gcd", "lcm")),
        *("(Int / Nat)", "(- Rat)", "(Rat ^ 2)", "abs(Rat)", "frac(Rat)", "rat(Float)"),
        "rat(String, 10)",
    ],
    "Float": [
        *(f"(Float {operator} Float)" for operator in ("+", "-", "*", "/") * 3 + ("rem", "^")),
        *(f"{function}(Float, Float)" for function in ("min", "max", "atan")),
        *(f"{function}(Float)" for function in ("-_", "abs", "floor", "ceiling", "sqrt", "exp")),
        *(
            f"{function}(Float)"
            for function in ("log", "sin", "cos", "tan", "asin", "acos", "atan")
        ),
        *("(Float * pi)", "float(Nat)", "float(Int)", "float(Rat)", "float(String)"),
    ],
    "String": [
        *["(String + String)"] * 3,
        *("substr(String, Small, Small)", "substr(String, 1, 3)", "char(Nat rem 300)"),
        *("upperCase(String)", "lowerCase(String)", "string(Qid)", "string(Float)"),
        *("string(Nat, 10)", "string(Int, 16)", "string(Rat, Small)"),
        "digits(decFloat(Float, Small))",
    ],
    "Qid": ["qid(String)", "qid(string(Qid) + String)"],
}
# The sorts in use, and the modules that declare them.
LIBRARIES = [
    (["Nat"], "NAT"),
    (["Nat", "Int"], "INT"),
    (["Nat", "Int"], "INT"),
    (["Nat", "Int", "Rat"], "RAT"),
    (["Float"], "FLOAT"),
    (["Nat", "String", "Qid"], "QID"),
    (["Nat", "Int", "Rat", "Float", "String", "Qid"], "CONVERSION"),
    (["Nat", "Int", "Rat", "Float", "String", "Qid"], "CONVERSION"),
]
_HOLE = re.compile(rf"\b({'|'.join(LITERALS)}|Small)\b")
_CONVERTS = re.compile(r"string\((?!Qid)|\b(rat|float|decFloat)\(")


class _Expressions:
    def __init__(self, draft, sorts, library):
        self.draft, self.variables = draft, {}
        allowed = {*sorts, "Bool", *["Small"] * ("Nat" in sorts)}
        self.forms = {
            sort: [
                form
                for form in FORMS[sort]
                if set(_HOLE.findall(form)) <= allowed
                and (library == "CONVERSION" or not _CONVERTS.search(form))
            ]
            for sort in ("Bool", *sorts)
        }

    def of(self, sort, depth):
        draft = self.draft
        if sort == "Small":
            return draft.pick("0", "1", "2", "10", "33", "64", f"({self.of('Nat', 0)} rem 70)")
        if depth == 0:
            variables = self.variables.get(sort)
            return draft.pick(*variables if variables and draft.chance(0.65) else LITERALS[sort])
        forms = [*self.forms[sort], f"(if Bool then {sort} else {sort} fi)"]
        return _HOLE.sub(
            lambda hole: self.of(hole[0], draft.pick(0, depth - 1)), draft.pick(*forms)
        )


def registers(draft, size):
    sorts, library = draft.pick(*LIBRARIES)
    draft.imports.append(f"protecting {library}")
    if library == "CONVERSION":
        draft.add("op digits : DecFloat -> String")
        draft.add("eq digits(< I:Int, S:String, E:Int >) = S:String + string(I:Int * E:Int, 10)")
    expressions = _Expressions(draft, sorts, library)
    held = draft.rng.choices([*sorts, *sorts, "Bool"], k=draft.pick(2, 3))
    held[0] = draft.pick(*sorts)
    # Under `strat`, the last register keeps its expression unevaluated.
    lazy = f" strat ({' '.join(map(str, range(1, len(held) + 1)))} 0)" * draft.chance(0.05)
    draft.add("sort Registers", f"op reg : Nat {' '.join(held)} -> Registers [ctor{lazy}]")
    for sort in dict.fromkeys(held):
        expressions.forms[sort] += [_function(draft, expressions, sort)] * 3
    if not draft.confluent:
        expressions.forms[held[0]] = [_function(draft, expressions, held[0], overlapping=True)]
    expressions.variables = {}
    initial = call("reg", size + 1 + draft.pick(0, 1), *(expressions.of(sort, 0) for sort in held))
    rules = [_update(draft, expressions, held, plain=n < 2) for n in range(draft.pick(3, 3, 4))]
    if draft.chance(0.5):
        rules.append(
            RuleText(call("reg", 0, *(f"R{n}:[{s}]" for n, s in enumerate(held))), initial)
        )
    observations = []
    for _ in range(2):
        pattern = call("reg", "Fuel:Nat", *_bind(draft, expressions, held, plain=True))
        observations.append((pattern, [expressions.of("Bool", 1)]))
    return StatePart("Registers", initial, rules, observations)


def _function(draft, expressions, sort, overlapping=False):
    """Defines a function by two cases, and returns the form that calls it."""
    name, variable = draft.fresh("g"), f"V:{sort}"
    expressions.variables = {sort: [variable]}
    draft.add(f"op {name} : {sort} -> {sort}{draft.memo()}")
    test = expressions.of("Bool", 1)
    draft.add(f"ceq {name}({variable}) = {expressions.of(sort, 1)} if {test}")
    draft.add(f"eq {name}({variable}) = {expressions.of(sort, 1)}{' [owise]' * (not overlapping)}")
    return f"{name}({sort})"


def _bind(draft, expressions, held, plain):
    """A pattern for each register. Expressions then use the patterns' variables."""
    patterns, expressions.variables = [], {}
    for sort in held:
        name = draft.fresh("V")
        variable = f"{name}:{f'[{sort}]' if draft.chance(0.5) else sort}"
        choices = {
            "Nat": [("s {}", "Nat"), ("s s {}", "Nat"), ("{}", "NzNat")],
            "Int": [("- {}", "NzNat"), ("- s {}", "Nat"), ("s {}", "Nat"), ("{}", "NzInt")],
            "Rat": [(f"{{}} / {name}d:NzNat", "NzInt"), ("{}", "PosRat"), ("{}", "Int")],
            "Float": [("{}", "FiniteFloat")],
            "String": [("{}", "Char")],
        }.get(sort)
        shape = "{}"
        if choices and not plain and draft.chance(0.5):
            shape, narrow = draft.pick(*choices)
            variable = f"{name}:{narrow}"
        patterns.append(shape.format(variable))
        expressions.variables.setdefault(sort, []).append(variable)
    return patterns


def _update(draft, expressions, held, plain):
    left = _bind(draft, expressions, held, plain)
    conditions = (
        [expressions.of("Bool", draft.pick(1, 2))] if not plain and draft.chance(0.4) else []
    )
    if draft.chance(0.2):
        sort = draft.pick(*held)
        variable = f"{draft.fresh('V')}:{sort}"
        conditions.append(f"{variable} := {expressions.of(sort, 1)}")
        expressions.variables[sort].append(variable)
    right = list(left)
    for at in draft.some(range(len(held)), 1):
        right[at] = expressions.of(held[at], draft.pick(1, 1, 2))
    return RuleText(call("reg", "s Fuel:Nat", *left), call("reg", "Fuel:Nat", *right), conditions)
