"""The prompt, in a real terminal."""

import re
import signal
import stat
import termios

import pytest

from support.terminal import have_ended

CTRL_C, CTRL_D, CTRL_U, UP, ALT_ENTER = "\x03", "\x04", "\x15", "\x1b[A", "\x1b\r"
ENDLESS = "check [] <> at(4)"


def opened(terminal, *arguments, **variables):
    term = terminal(*arguments, **variables)
    term.wait_for_prompt()
    return term


def checking_without_end(terminal, folder):
    (folder / "endless.maudlin").write_text("load counter\nmodule UNBOUNDED\ninit 0 of 9\n")
    term = opened(terminal, "endless.maudlin")
    term.send(ENDLESS + "\r")
    term.wait(lambda: re.search(r"[\d,]+ states · [\d,]+/s · [\d,]+ MB · [\d.]+ s", term.text))
    return term


def test_a_first_session(terminal):
    term = opened(terminal)
    assert "Type load FILE, init TERM, then check FORMULA" in term.text
    term.wait(lambda: "no model" in term.status_bar)
    term.enter("load dining")
    term.wait(lambda: term.status_bar == "module DINING-CHECK │ init not set")
    term.enter("init table(3)")
    term.enter("strategy ordered")
    term.wait(lambda: term.status_bar == "module DINING-CHECK │ init table(3) │ strategy ordered")
    term.enter("check [] <> someone-eats(3)")
    assert term.cell("✓ holds").fg == "green"
    term.enter("check [] ~ eats(0)")
    assert term.cell("✗ fails").fg == "red"
    workers = term.workers()
    term.send(CTRL_D)
    assert term.finish() == 0
    assert workers and have_ended(workers)


def test_errors_are_underlined_while_typing_and_after_enter(terminal):
    term = opened(terminal, "dining")
    term.send("chek True")
    term.wait(lambda: "did you mean `check`" in term.status_bar)
    assert term.cell("chek").underscore and not term.cell("True").underscore
    term.send(CTRL_U + "check [] (eats(0) /\\")
    term.wait(lambda: term.current_line.endswith("/\\") and "module" in term.status_bar)
    assert term.cell("check [").bold and term.cell("eats").fg == "green"
    assert not any(cell.underscore for cell in term.screen.buffer[term.screen.cursor.y].values())
    term.send(CTRL_C)
    term.wait_for_prompt()
    term.enter("init table(2)")
    term.enter("check [] eat(0)")
    assert re.search(r"\n    check \[\] eat\(0\)\n {13}\^\^\^+\n  did you mean `eats", term.text)


def test_completion_shows_details_and_follows_the_file(terminal, folder):
    term = opened(terminal, "dining.maude")
    term.send("check <> ea")
    term.wait_for("eats : Nat -> Prop")
    term.send("\t")
    term.wait(lambda: term.current_line == "maudlin> check <> eats(")
    model = folder / "dining.maude"
    model.write_text(model.read_text().replace("waits", "hungers"))

    def completes():
        term.send(CTRL_U + "check <> hun")
        for _ in range(10):
            term.read()
        return "hungers : Nat -> Prop" in term.text

    term.wait(completes)


def test_a_module_is_typed_line_by_line(terminal):
    term = opened(terminal)
    for line in ("mod UP is", "pr NAT .", "", "rl N:Nat => s N:Nat ."):
        term.send(f"{line}\r")
        term.wait(lambda: term.current_line.strip() == "...>")
    term.enter("endm")
    term.wait(lambda: term.status_bar == "module UP │ init not set")
    term.enter("rew [41] 1 .")
    assert "result NzNat: 42" in term.text


def test_commands_of_several_lines(terminal):
    term = opened(terminal, "dining.maude")
    term.send("\x1b[200~init table(2)\r\ncheck E <>\r\n  eats(0)\r\ncheck A [] True\x1b[201~\r")
    term.wait(lambda: term.text.count("✓ holds") == 2)
    assert "> check E <> eats(0)\n✓ holds" in term.text
    term.wait_for_prompt()
    term.send("check E <> (eats(0) \\/\r")
    term.wait(lambda: term.current_line == "    ...>")
    term.send("eats(1))" + ALT_ENTER + "--expect true\r")
    term.wait_for("as expected")
    term.wait_for_prompt()
    term.send("check E <>\r  eats(1)\r")  # as pasted by a terminal without bracketed paste
    term.wait(lambda: term.text.count("✓ holds") == 4)
    term.send("check (True\r\r")
    term.wait_for("error:")


def test_history_is_private_and_outlives_the_session(terminal, folder):
    term = opened(terminal)
    term.enter("set timeout 1234")
    term.send("quit\r")
    assert term.finish() == 0
    history = folder / "state" / "maudlin" / "history"
    assert stat.S_IMODE(history.stat().st_mode) == 0o600
    assert stat.S_IMODE(history.parent.stat().st_mode) == 0o700
    term = opened(terminal)
    term.wait(lambda: "no model" in term.status_bar)
    term.send(UP + UP)
    term.wait_for("maudlin> set timeout 1234")


def test_the_prompt_works_where_history_cannot_be_kept(terminal, folder):
    term = opened(terminal, XDG_STATE_HOME=str(folder / "dining.maude"))
    term.enter("load dining")
    assert "loaded dining.maude" in term.text


def test_ctrl_c_stops_a_check_and_keeps_the_session(terminal, folder):
    term = checking_without_end(terminal, folder)
    term.send(CTRL_C)
    term.wait_for_prompt()
    assert f"{ENDLESS}\n? unknown (interrupted" in term.text
    term.enter("check E <> at(4)")
    assert "✓ holds" in term.text


def test_the_session_outlives_a_killed_worker(terminal, folder):
    term = checking_without_end(terminal, folder)
    term.workers()[0].kill()
    term.wait_for_prompt()
    assert "the worker process was killed" in term.text
    term.enter("check E <> at(4)")
    assert "✓ holds" in term.text


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGHUP])
def test_no_worker_outlives_the_program(terminal, folder, number):
    term = checking_without_end(terminal, folder)
    workers = term.workers()
    term.process.kill(number)
    assert term.finish() == -number
    assert workers and have_ended(workers)


def test_termination_restores_the_terminal(terminal):
    term = opened(terminal)
    term.wait(lambda: "no model" in term.status_bar)
    assert not termios.tcgetattr(term.process.child_fd)[3] & termios.ECHO
    term.process.kill(signal.SIGTERM)
    assert term.finish() == -signal.SIGTERM
    assert termios.tcgetattr(term.process.child_fd)[3] & termios.ECHO


def test_no_color_is_honoured(terminal):
    term = opened(terminal, "dining", NO_COLOR="1")
    term.enter("init table(2)")
    term.enter("check [] ~ eats(0)")
    assert "✗ fails" in term.text
    assert not re.search(rb"\x1b\[(?:\d+;)*(?:3|4|9|10)\d[;m]", term.raw)


def test_a_dumb_terminal_gets_plain_lines(terminal):
    term = opened(terminal, "dining", TERM="dumb")
    term.enter("init table(2)")
    term.send("check E <> (\n")
    term.wait(lambda: term.current_line == "    ...>")
    term.enter("eats(0))")
    term.send("check E <>\n  eats(1)\n")
    term.wait(lambda: term.text.count("✓ holds") == 2)
    term.wait_for_prompt()
    term.send("half a command")
    term.wait_for("half a command")
    term.send(CTRL_C)
    term.wait_for_prompt()
    term.send(CTRL_D)
    assert term.finish() == 0
    assert b"\x1b" not in term.raw and b"error" not in term.raw


def test_ctrl_c_ends_a_one_shot_check_as_an_interrupt(terminal):
    term = terminal("check", "counter", "0 of 9", "[] <> at(4)", "-m", "UNBOUNDED")
    term.wait_for(" states · ")
    term.send(CTRL_C)
    assert term.finish() == -signal.SIGINT
    assert term.text.startswith("? unknown (interrupted")
