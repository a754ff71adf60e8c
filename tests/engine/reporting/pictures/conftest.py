import pytest

# Maude's spelling of a string that is awkward in DOT, XML, HTML and TeX.
AWKWARD = r'''"</script><b>\"'&lt; \\N $%#_{^~}\\"'''


@pytest.fixture
def awkward(session, model):
    """Loads a cycle of two states, and returns their terms."""
    model(f"""sload model-checker
mod AWKWARD is
  protecting STRING . including MODEL-CHECKER .
  op <_> : String -> State [ctor] .
  op says : String -> Prop [ctor] .
  op quiet : -> Prop [ctor] .
  vars S T : String .
  eq < S > |= says(T) = S == T .
  eq < S > |= quiet = S == "" .
  rl [<i>&\\N] : < "" > => < {AWKWARD} > .
  crl [hush] : < S > => < "" > if S =/= "" .
endm
""")
    session.execute('init < "" >')
    return '< "" >', f"< {AWKWARD} >"
