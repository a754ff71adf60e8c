"""Small systems in the styles that people write, each with a random choice of rules."""

import re

from support.random_modules.parts import RuleText, StatePart


def _typed(text, sorts):
    """The text with a sort after each one-letter variable."""
    return re.sub(r"\b[A-Z]\b", lambda letter: f"{letter[0]}:{sorts[letter[0]]}", text)


def _rule(text, sorts):
    """Reads `LEFT => RIGHT when CONDITION when CONDITION ...`."""
    body, *conditions = _typed(text, sorts).split(" when ")
    return RuleText(*body.split(" => "), conditions)


def containers(draft, size):
    """Keys that move between the prelude's LIST, SET and MAP."""
    sort, keys = draft.pick(
        ("Nat", ["0", "1", "7", "4294967296"]),
        ("Qid", ["'b", "'a", "'ab", "'c"]),
        ("String", ['"b"', '""', '"ab"', '"a"']),
        ("Key", ["k2", "k1", "k3", "k0"]),
    )
    view = sort
    if sort == "Key":
        view = f"Key-{draft.name}"
        draft.preamble += [
            f"fmod KEY-{draft.name} is sort Key . ops {' '.join(keys)} : -> Key [ctor] . endfm",
            f"view {view} from TRIV to KEY-{draft.name} is sort Elt to Key . endv",
        ]
    sorts = {"K": sort, "J": sort, "N": "Nat", "M": f"Map{{{view},Nat}}"}
    sorts |= dict.fromkeys("LQ", f"List{{{view}}}") | dict.fromkeys("ST", f"Set{{{view}}}")
    draft.imports += [f"protecting {name}{{{view}}}" for name in ("LIST", "SET")]
    draft.imports.append(f"protecting MAP{{{view}, Nat}}")
    draft.add("sort Store", f"op store : {sorts['L']} {sorts['S']} {sorts['M']} -> Store [ctor]")
    takes = [
        "store(K L, S, M) => store(L, (K, S), M)",
        "store(L K Q, S, M) => store(L Q, insert(K, S), M) when not K in S",
        "store(L, S, M) => store(tail(L), union(head(L), S), M) when size(L) > 0",
        "store(L, S, M) => store(Q, (K, S), M) when Q K := L",
    ]
    returns = [
        "store(L, (K, S), M) => store(L K, S, M)",
        "store(L, (K, S), M) => store(append(K, L), delete(K, S), M) when not occurs(K, L)",
    ]
    counts = [
        "store(K L, S, M) => store(L K, S, insert(K, size(L) rem 2, M))",
        "store(L, (K, S), M) => store(L, (K, S), (M, K |-> 0)) when not $hasMapping(M, K)",
        "store(L K, S, M) => store(K L, S, insert(K, | S | rem 2, M)) when M[K] == undefined",
    ]
    others = [
        "store(L, S, M) => store(reverse(L), S, M)",
        "store(L, S, (M, K |-> s N)) => store(L, S, (M, K |-> N))",
        "store(L, S, (M, K |-> N)) => store(L, S, M) when K in S",
        "store(L K J Q, S, M) => store(L J K Q, S, M) when N := M[K]",
        "store(L, (S, T), M) => store(L, S \\ T, M) when T =/= empty when T psubset (S, T)",
        "store(L, S, M) => store(front(L), intersection(S, (last(L), S)), M) when | S | == 1",
    ]
    chosen = [draft.pick(*takes), draft.pick(*returns), *draft.rng.sample(others, size)]
    chosen += [draft.pick(*counts)] * (size > 1 or draft.chance(0.5))
    if not draft.confluent:
        draft.add(f"op any : {sorts['S']} ~> {sort}", _typed("eq any((K, S)) = K", sorts))
        chosen.append("store(L, S, M) => store(K L, delete(K, S), M) when K := any(S)")
    initial = f"store({' '.join(draft.rng.sample(keys, 2 if size == 1 else 3))}, empty, empty)"
    observations = [
        (_typed(f"store(L, ({keys[0]}, S), M)", sorts), []),
        (_typed("store(K L, S, M)", sorts), [_typed("M[K] = 0", sorts)]),
    ]
    return StatePart("Store", initial, [_rule(text, sorts) for text in chosen], observations)


def objects(draft, size):
    """A ring of objects of four classes, which pass messages on."""
    draft.keyword = "omod"
    sorts = {"O": "Oid", "P": "Oid", "N": "Nat", "M": "Nat", "B": "Bool", "C": "Configuration"}
    draft.add(
        "sort Network",
        "op net : Configuration -> Network [ctor]",
        "op o : Nat -> Oid [ctor]",
        "class Node | count : Nat, next : Oid",
        "class Gate | open : Bool",
        "class Sink",
        "class Valve",
        "subclasses Valve < Gate Sink < Node",
        "msg token : Oid Nat -> Msg",
    )
    limit, nodes = draft.pick(2, 3), 2 if size == 1 else 3
    passing = "token(O, N) < O : Node | count : M, next : P > => "
    always = draft.pick(
        passing + f"< O : Node | count : ((M + 1) rem {limit}) > token(P, N)",
        passing + f"< O : Node | count : N > token(P, (N + M + 1) rem {limit})",
    )
    others = [
        "< O : Gate | open : B > => < O : Gate | open : (not B) >",
        "token(O, N) < O : Gate | open : true, next : P > => "
        "< O : Gate | open : false > token(P, 0)",
        "< O : Sink | count : s N > => < O : Sink | count : N >",
        "< O : Node | count : N, next : P > < P : Sink | count : M > => "
        "< O : Node | count : M > < P : Sink | count : N > when N > M",
        "token(O, N) token(O, N) => token(O, N)",
        "token(O, s N) < O : Valve | > => < O : Valve | open : true > token(O, N)",
    ]
    for text in [always, *draft.rng.sample(others, size + 1)]:
        draft.add_rule(_rule(text, sorts))
    draft.add(f"op total : Configuration -> Nat{draft.memo()}")
    draft.add(_typed("eq total(< O : Node | count : N > C) = N + total(C)", sorts))
    draft.add(_typed("eq total(C) = 0 [owise]", sorts))
    rules = ["net(token(O, N) C) => net(token(O, total(C) rem 2) C)"] * draft.chance(0.5)
    if not draft.confluent:
        draft.add("op first : Configuration ~> Oid")
        draft.add(_typed("eq first(< O : Node | count : 0 > C) = O", sorts))
        rules.append("net(token(O, N) C) => net(token(P, N) C) when P := first(C)")
    members = [f"token(o({draft.pick(0, 1)}), 0)" for _ in range(1 + (size == 3))]
    for number in range(nodes):
        name = draft.pick("Node", "Gate", "Sink", "Valve")
        more = ", open : true" * (name in ("Gate", "Valve"))
        members.append(
            f"< o({number}) : {name} | count : 0, next : o({(number + 1) % nodes}){more} >"
        )
    observations = [
        (_typed("net(< O : Gate | open : true > token(O, N) C)", sorts), []),
        (_typed("net(C)", sorts), [_typed("total(C) > 1", sorts)]),
    ]
    initial = f"net({' '.join(members)})"
    return StatePart("Network", initial, [_rule(text, sorts) for text in rules], observations)


def processes(draft, size):
    """A process calculus, whose operational semantics is written with rewrite conditions."""
    sorts = dict.fromkeys("PQRS", "Process") | {"N": "Nat", "M": "Nat"}
    parallel = draft.pick("", " comm", " assoc comm")
    draft.add(
        "sorts Process Step System",
        "subsort Process < Step",
        "op stop : -> Process [ctor]",
        "op act : Nat Process -> Process [ctor frozen]",
        "op alt : Process Process -> Process [ctor frozen assoc comm]",
        f"op par : Process Process -> Process [ctor frozen{parallel}]",
        "op did : Nat Process -> Step [ctor frozen]",
        "op system : Nat Process -> System [ctor frozen]",
    )
    semantics = [
        "act(N, P) => did(N, P)",
        "alt(P, Q) => did(N, R) when P => did(N, R)",
        "par(P, Q) => did(N, par(R, Q)) when P => did(N, R)",
    ]
    if not parallel:
        semantics.append("par(P, Q) => did(N, par(P, R)) when Q => did(N, R)")
    if draft.chance(0.6):
        semantics.append("par(P, Q) => did(0, par(R, S)) when P => did(N, R) when Q => did(N, S)")
    for text in semantics:
        draft.add_rule(_rule(text, sorts))

    def sequence(length):
        if length == 0:
            return "stop"
        first = f"act({draft.pick(1, 2, 3)}, {sequence(length - 1)})"
        return f"alt({first}, act({draft.pick(1, 2)}, stop))" if draft.chance(0.3) else first

    process = f"par({sequence(2)}, {sequence(size + 1)})"
    initial = f"system(0, {process if size == 1 else f'par({process}, {sequence(2)})'})"
    label = "N"
    if not draft.confluent:
        draft.add("op label : Nat -> Nat", "eq label(s s N:Nat) = N:Nat", "eq label(N:Nat) = 5")
        label = "label(N)"
    rules = [f"system(M, P) => system({label}, Q) when P => did(N, Q)"]
    rules += [f"system(3, P) => {initial}"] * draft.chance(0.5)
    observations = [(_typed("system(s N, par(stop, P))", sorts), [])]
    return StatePart("System", initial, [_rule(text, sorts) for text in rules], observations)
