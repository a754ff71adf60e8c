import pytest

from maudlin.grammar.spans import MaudlinError

spot = pytest.importorskip("spot")
DINING = "load dining\ninit table(3)\n"


@pytest.mark.parametrize("formula", ["G(a -> Fb)", "a U (b R c)", "GFa -> GFb", "a | !a"])
def test_the_automaton_is_that_of_the_negation(session, tmp_path, formula):
    session.execute(f"show automaton {formula} -o {tmp_path}/a.hoa")
    written = spot.automaton(str(tmp_path / "a.hoa"))
    assert spot.are_equivalent(written, spot.formula(f"!({formula})"))

    diagram = session.execute(f"show automaton {formula}").diagram
    listed = spot.make_twa_graph(written.get_dict())
    listed.set_buchi()
    listed.new_states(len(diagram.nodes))
    listed.set_init_state(next(n for n, node in enumerate(diagram.nodes) if node.initial))
    listed.copy_ap_of(written)
    for edge in diagram.edges:
        guard = spot.formula_to_bdd(spot.formula(edge.label), listed.get_dict(), listed)
        listed.new_edge(edge.source, edge.target, guard, [0] * diagram.nodes[edge.source].accepting)
    assert spot.are_equivalent(listed, written)


@pytest.mark.parametrize("formula", ["[] <> eats(0)", "<> [] ~ eats(1)", "[] ~ deadlock"])
def test_the_product_has_an_accepting_lasso_of_real_steps(session, formula):
    graph = session.execute(f"{DINING}show graph").diagram
    real = {(graph.nodes[e.source].term, e.label, graph.nodes[e.target].term) for e in graph.edges}
    product = session.execute(f"check {formula}\nshow product").diagram
    nodes, lasso = product.nodes, [edge for edge in product.edges if edge.mark]
    for edge in product.edges:
        step = nodes[edge.source].term, edge.label, nodes[edge.target].term
        assert step in real or (edge.label, step[0]) == ("(deadlock)", step[2])
    loop = [edge for edge in lasso if edge.mark == "loop"]
    assert {edge.source for edge in loop} == {edge.target for edge in loop}
    assert any(nodes[edge.source].accepting for edge in loop)
    assert any(nodes[edge.source].initial for edge in lasso)
    automaton = session.execute("show automaton").diagram
    assert any(e.mark == "loop" and automaton.nodes[e.source].accepting for e in automaton.edges)


def test_a_formula_that_holds_has_no_lasso(session):
    product = session.execute(f"{DINING}show product [] ~ (eats(0) /\\ eats(1))").diagram
    assert len(product.nodes) == 27
    assert not any(edge.mark for edge in product.edges)


def test_fairness_is_taken_into_account(session):
    session.execute("load peterson\ninit start(2)\ncheck trying(1) |-> critical(1)")
    assert any(edge.mark for edge in session.execute("show product").diagram.edges)
    session.execute("fair weak announce[I] yield[I] pass[I] enter[I] leave[I]")
    product = session.execute("show product trying(1) |-> critical(1)").diagram
    assert not any(edge.mark for edge in product.edges)


def test_only_ltl_has_an_automaton(session):
    with pytest.raises(MaudlinError, match="nothing has been checked"):
        session.execute("show automaton")
    session.execute(f"{DINING}check A [] E <> eats(0)")
    for command in "show automaton", "show product":
        with pytest.raises(MaudlinError, match="LTL"):
            session.execute(command)
