"""Seeded mangling of text. `MAUDLIN_FUZZ_SECONDS=600` makes each fuzzing test run that long."""

import os
import random
import re
from itertools import count
from time import monotonic

SECONDS = float(os.environ.get("MAUDLIN_FUZZ_SECONDS", "0"))
SEED = int(os.environ.get("MAUDLIN_FUZZ_SEED", "0"))
ODD = [
    *"()[]{}<>.,;:=\"'`\\#$@|&*-+/%\n\t\r\f\0\x1b\x85\xa0\u2028\ufeff٣²é😀",
    *("0", "-1", "1e999", "1e-999", "nan", "inf", "1/0", "0.0", "9" * 30, "9" * 5000, "(" * 1500),
]


def rounds(quick):
    """A generator of random numbers for each round, so that any round can be repeated alone."""
    deadline = monotonic() + SECONDS
    for number in count():
        if monotonic() > deadline if SECONDS else number == quick:
            print(number, "rounds")
            return
        yield random.Random(f"{SEED}:{number}")


def mangled(rng, text, noise=ODD):
    """The text with a few tokens dropped, repeated, moved or replaced, or with its end cut off."""
    tokens = re.findall(r"\w+|\s+|.", text)
    for _ in range(rng.choice([1, 1, 2, 3, 6])):
        at, other = rng.randint(0, len(tokens)), rng.randint(0, len(tokens))
        new = rng.choice([[], [rng.choice(noise)], [rng.choice(noise)], tokens[other : other + 3]])
        tokens[at : at + rng.choice([0, 1, 1, 2, 9])] = new
    return "".join(tokens[: rng.randint(0, len(tokens))] if rng.random() < 0.05 else tokens)


METHODS = [
    *("uniform", "mdp-uniform", "metadata", "ctmc-metadata", "mdp-metadata", "strategy"),
    *("strategy-fast", "step", "pmaude", "uaction(up=3, wrap.p=1/2)", "ctmc-uaction(up=2.5)"),
    *("term(1 + 2)", "mdp-term(1.5)"),
]
# What a system's commands are made from. `p` and `q` are defined for each.
COMMANDS = r"""check [] (p -> <> q)
check A [] (p -> E <> q) /\ E (p U q)
check nu X . ([.] X /\ mu Y . (p \/ <.> Y))
check p U[1,3] q \/ <> <= 2 deadlock
check A ([] <> p -> E O [] ~ q)
check < up > [ ~ wrap ] enabled(up)
check [] ~ q
pcheck <> q
pcheck P >= 0.5 (p U <= 3 q)
pcheck [] <> p /\ <> <= 2.5 q
pcheck P [0.1, 0.9] O P > 0 <> q
pcheck @steady
pcheck @transient(3)
scheck <> <= 4 q
scheck P >= 0.9 O p
scheck F(n) = if n > 2 then s.rval("steps") / n else #F(n + 1) fi ; eval E[ F(0) ] ;
scheck G(k) = k * exp(2) % 3 ; eval parametric(E[ G(k) ], k, 1, 1, 3) with delta = 0.5 ;
scheck channel.quatex
eval p /\ ~ q
eval 1 + 2
sat G F a & F G !b
equiv a U b ; b | (a & X (a U b))
simulate 5
step
step 1
back 1
goto 1
show trace
show trace 1..2
show walk 0..1
show coverage
show graph
show automaton
show automaton [] (p -> <> q)
show product
show product <> q
show props
show rules
show strategies
show settings
fair weak up
fair strong first-left[I]
fair [] <> p
fair off
let r := p U q
prop t := match N:Nat of 3 s.t. N:Nat > 1
prop u := S:Table == table(2)
strategy (up | wrap) * ; top(up[M <- 1])
strategy choice(1 : up, 2 : wrap) ? idle : fail
strategy matchrew C:Counter by C:Counter using all !
strategy off
init 0 of $K
init idle
module CYCLE
metamodule upModule('CYCLE, true)
validate oven.dot
help check
? check
exit
q
set merge-states edge
save /dev/null""".splitlines()
# Maude's own commands, for dining.maude.
OWN_COMMANDS = """red in NAT : gcd(4, 6) + 1
rew [2] fork(1) seat(0, 1, right) seats(0, 0)
frew [2, 1] seats(1, 2)
search [3, 4] table(2) =>+ { seat(I, J, H) S } such that I > 0 /\\ s K:Nat := J
search table(2) =>! T:Table
search [, 3] =># X:[State]
srew [2] table(2) using first-left[I <- 0] ; all *
dsrew table(2) using one(all) ? idle : fail
match [2] fork(I) S <=? fork(0) fork(1) s.t. I < 1
xmatch fork(I) fork(J) <=? fork(0) fork(1) fork(2)
parse 1 + 2 * 3
continue 2
show path 1
show rls DINING
select NAT""".splitlines()
COMMANDS += OWN_COMMANDS
