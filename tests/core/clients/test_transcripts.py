import json
import subprocess
import sys
import tracemalloc
from hashlib import sha256

import pytest

from ghostpaw_core.clients import Bookmark, Step, load_client
from tests.transcripts import CHATS, START, ClaudeChat, CodexChat, GeminiChat

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

FOLDER = "/home/ana/shop"


@pytest.fixture(params=CHATS)
def chat(request):
    return request.param(FOLDER)


def read(chat, bookmark=None, path=None):
    transcripts = load_client(chat.client).load_transcripts()
    [file] = [file for file in transcripts.list_files() if file.path == str(path or chat.path)]
    reading = transcripts.read(file, bookmark)
    return [step for steps in reading for step in steps], reading


def told(chat, bookmark=None, path=None):
    return [(step.kind, step.text) for step in read(chat, bookmark, path)[0]]


def append_bytes(chat, data):
    with chat.path.open("ab") as file:
        file.write(data)


def converse(chat):
    chat.prompt("Why does the build fail?")
    chat.command("make", error="make: cc: not found", exit_code=2)
    chat.edit("Makefile")
    chat.edit("gone.c", fails=True)
    chat.command("make CC=gcc")
    chat.interrupt()
    chat.compact("The compiler was missing.")
    chat.prompt("Go on")
    chat.reply("It builds.")


def test_every_client_gives_the_same_steps(chat):
    converse(chat)
    steps, reading = read(chat)
    assert "The compiler was missing." in steps.pop(5).text
    assert [(step.kind, step.text, step.exit_code, step.error) for step in steps] == [
        ("prompt", "Why does the build fail?", None, ""),
        ("command", "make", 2, "make: cc: not found"),
        ("change", f"{FOLDER}/Makefile", None, ""),
        ("command", "make CC=gcc", 0, ""),
        ("interruption", "", None, ""),
        ("prompt", "Go on", None, ""),
        ("reply", "It builds.", None, ""),
    ]
    assert [step.text for step in steps if step.has_failed] == ["make"]
    branch = "" if chat.client == "gemini" else "main"
    assert {step[2:3] + step[4:6] for step in steps} == {(chat.id, FOLDER, branch)}
    assert 0 < steps[0].at - START.timestamp() * 1000 < 10_000
    assert len({step.id for step in steps}) == len(steps)
    assert (reading.unknown_records, reading.damaged_records) == (0, 0)


def test_a_file_that_grows_in_any_pieces_gives_each_step_once(chat):
    converse(chat)
    expected, _ = read(chat)
    data = chat.path.read_bytes()
    steps = []
    bookmark = None
    for end in [*range(0, len(data), 53), len(data)]:
        chat.path.write_bytes(data[:end])
        new_steps, reading = read(chat, bookmark)
        assert not reading.starts_over
        assert reading.damaged_records == 0
        steps += new_steps
        bookmark = Bookmark(*json.loads(json.dumps(reading.bookmark())))
    assert steps == expected


def test_a_reading_goes_on_where_it_was_stopped(chat):
    converse(chat)
    transcripts = load_client(chat.client).load_transcripts()
    reading = transcripts.read(*transcripts.list_files())
    steps = next(iter(reading))
    assert steps + read(chat, reading.bookmark())[0] == read(chat)[0]


@pytest.mark.parametrize("text", ["two", "second", "a much longer one"])
def test_a_rewritten_file_is_read_from_its_start(chat, text):
    chat.prompt("first!")
    bookmark = read(chat)[1].bookmark()
    chat.path.write_text(chat.path.read_text().replace("first!", text))
    steps, reading = read(chat, bookmark)
    assert reading.starts_over
    assert [step.text for step in steps] == [text]


def test_damage_loses_nothing_else(chat):
    chat.prompt("before")
    append_bytes(chat, b'\xff\xfe\n[1]\n\n{"type":"hologram"}\n' + b"[" * 100_000 + b"\n")
    append_bytes(chat, b'{"type":"user","message":{"content":"half of a li')
    chat.reply("after \ud83d\0!")
    steps, reading = read(chat)
    assert [step.text for step in steps] == ["before", "after ? !"]
    assert (reading.unknown_records, reading.damaged_records) == (1, 4)


def test_a_line_of_50_mb_is_skipped_in_bounded_memory():
    chat = ClaudeChat(FOLDER)
    chat.prompt("before")
    append_bytes(chat, b'{"type":"user","text":"' + b"x" * 50_000_000 + b'"}\n')
    chat.reply("after")
    tracemalloc.start()
    steps, reading = read(chat)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert [step.text for step in steps] == ["before", "after"]
    assert reading.damaged_records == 1
    assert peak < 40_000_000


def spoil(value):
    """The value, with each of its parts in turn replaced by one of another shape."""
    yield from (None, 1e300, "\ud83d", [[]], {"type": []})
    if isinstance(value, dict):
        for key, part in value.items():
            yield from (value | {key: spoiled} for spoiled in spoil(part))
    elif isinstance(value, list) and value:
        yield from ([spoiled, *value[1:]] for spoiled in spoil(value[0]))


def test_records_of_the_wrong_shape_give_only_steps_that_can_be_stored(chat):
    converse(chat)
    records = chat.list_records()
    lines = []
    for index, record in enumerate(records):
        for spoiled in spoil(record):
            lines += [records[index - 1], spoiled, *records[index + 1 : index + 2]]
    chat.path.write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    steps, reading = read(chat)
    assert reading.damaged_records
    texts = [name for name, kind in Step.__annotations__.items() if kind is str]
    for step in steps:
        assert 0 <= step.at < 2**48
        "".join(getattr(step, name) for name in texts).encode()


def test_hooks_import_no_reader():
    code = "import sys, ghostpaw_core.hooks.prompts as p; p.read_prompt('<a>'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert "clients.gemini" in modules
    assert "transcripts" not in modules


def test_claude_code_has_four_ways_to_type():
    chat = ClaudeChat(FOLDER)
    chat.prompt("Ship it")
    chat.mid_turn("to staging")
    chat.reject("git push -f", "never force")
    chat.result(chat.call("Edit", file_path="a"), "No.", is_error=True, userFeedback="not there")
    question = 'User has answered your questions: "Port?"="5433", "Is "db" right?"="use "a", "b"".'
    chat.result(chat.call("AskUserQuestion"), f"{question} You can now continue.")
    chat.result(chat.call("AskUserQuestion"), "…", toolUseResult={"answers": {"When?": "now"}})
    assert [(step.kind, step.text, step.subject) for step in read(chat)[0]] == [
        ("prompt", "Ship it", ""),
        ("mid_turn", "to staging", ""),
        ("rejection", "never force", "Bash git push -f"),
        ("rejection", "not there", "Edit a"),
        ("answer", "5433", "Port?"),
        ("answer", 'use "a", "b"', 'Is "db" right?'),
        ("answer", "now", "When?"),
    ]


def test_claude_codes_own_text_is_never_the_persons():
    chat = ClaudeChat(FOLDER)
    chat.user("A skill's text", isMeta=True)
    chat.user("Look around", isSidechain=True)
    chat.user("Please rebase", origin={"kind": "peer"})
    chat.mid_turn("Please rebase", origin="coordinator")
    chat.user('<teammate-message teammate_id="bo">Done</teammate-message>')
    chat.user("<command-name>/exit</command-name>\n<command-args></command-args>")
    chat.user("<local-command-stdout>Bye</local-command-stdout>")
    chat.user("<bash-input>ls</bash-input>")
    chat.user("Operation stopped by hook: no")
    chat.user("<user-prompt-submit-hook>Beliefs</user-prompt-submit-hook>")
    chat.record("attachment", attachment={"type": "hook_success", "content": "Beliefs"})
    chat.record("last-prompt", lastPrompt="Again")
    chat.reply("No response requested.")
    chat.user(
        [{"type": "text", "text": text} for text in ("<ide_selection>a</ide_selection>", "Hi")]
    )
    chat.user("Implement the following plan:\n\n# Refunds")
    command = "<command-message>review</command-message>\n<command-name>/review</command-name>"
    chat.user(f"{command}\n<command-args>the cart</command-args>")
    assert [(step.text, step.subject) for step in read(chat)[0]] == [
        ("Hi", ""),
        ("", "# Refunds"),
        ("the cart", "/review"),
    ]


def test_a_paste_is_kept_apart_and_may_be_private():
    chat = ClaudeChat(FOLDER)
    paste = '<pasted_content id="1">a log</pasted_content id="1">'
    chat.prompt(f"See \n\n{paste}\n\n here")
    chat.prompt(f"See <private>{paste}</private>")
    pastes = {"1": {"id": 1, "type": "text", "content": "a log"}}
    chat.log_prompt("See [Pasted text #1 +9 lines] here", pastedContents=pastes)
    chat.log_prompt("See <private>[Pasted text #1 +9 lines]</private>", pastedContents=pastes)
    for path in (chat.path, chat.home / "history.jsonl"):
        steps, _ = read(chat, path=path)
        assert [(step.text, step.pasted) for step in steps] == [("See here", "a log"), ("See", "")]


def test_a_command_that_was_refused_or_did_not_end_has_not_failed():
    chat = ClaudeChat(FOLDER)
    chat.reject("rm -r build")
    chat.interrupt()
    chat.result(chat.call("Bash", command="make"), "Permission was denied.", is_error=True)
    output = "Exit code 137\n[Request interrupted by user for tool use]"
    chat.result(chat.call("Bash", command="make test"), output, is_error=True)
    chat.result(
        chat.call("Bash", command="make serve"), "", toolUseResult={"backgroundTaskId": "b"}
    )
    assert [(step.kind, step.text, step.has_failed, step.exit_code) for step in read(chat)[0]] == [
        ("interruption", "", False, None),
        ("command", "make test", False, None),
        ("command", "make serve", False, None),
    ]


def test_a_fork_has_its_parents_ids():
    chat = ClaudeChat(FOLDER)
    converse(chat)
    assert [step.id for step in read(chat.fork())[0]] == [step.id for step in read(chat)[0]]


@pytest.mark.parametrize("in_background", [False, True])
def test_a_subagents_work_counts_but_not_its_words(in_background):
    chat = ClaudeChat(FOLDER)
    subagent = ClaudeChat(FOLDER, chat.id)
    subagent.path = chat.path.with_suffix("") / "subagents/agent-a1.jsonl"
    subagent.prompt("Mend the cart")
    subagent.edit("cart.py")
    subagent.reply("Mended.")
    chat.result(chat.call("Agent"), "…", toolUseResult={"agentId": "a1", "isAsync": in_background})
    if in_background:
        chat.user("<task-notification>\n<task-id>a1</task-id>\n</task-notification>")
    assert told(chat) == [("change", f"{FOLDER}/cart.py")]


@pytest.mark.parametrize("make_chat", [ClaudeChat, CodexChat])
def test_a_prompt_log_is_listed_last_and_holds_many_conversations(make_chat):
    first, second = make_chat(FOLDER), make_chat(FOLDER)
    first.prompt("one")
    first.log_prompt("one")
    first.log_prompt("!ls")
    second.log_prompt("/etc/hosts is wrong")
    *transcripts, log = load_client(first.client).load_transcripts().list_files()
    assert log.is_prompt_log
    assert not any(file.is_prompt_log for file in transcripts)
    assert [(step.conversation, step.text) for step in read(first, path=log.path)[0]] == [
        (first.id, "one"),
        (second.id, "/etc/hosts is wrong"),
    ]


def test_codex_cli_tells_typed_text_and_commands_that_ran():
    chat = CodexChat(FOLDER)
    chat.prompt("# Context from my IDE setup:\n\n## Open tabs\n\n## My request for Codex:\nShip it")
    bookmark = read(chat)[1].bookmark()
    chat.mid_turn("to staging")
    chat.mid_turn("<hook_prompt>Go on</hook_prompt>")
    chat.item("CommandExecution", command=["make"], status="failed")
    chat.item("CommandExecution", command=["make"], status="declined", exit_code=-1)
    chat.item("CommandExecution", command=["ls"], source="user_shell", exit_code=0)
    call_id = chat.call("request_user_input", questions=[{"id": "p", "question": "Port?"}])
    chat.result(call_id, json.dumps({"answers": {"p": {"answers": ["5433"]}}}))
    assert told(chat)[0] == ("prompt", "Ship it")
    assert told(chat, bookmark) == [("mid_turn", "to staging"), ("answer", "5433")]


def test_codex_clis_earlier_rollouts_and_their_forks():
    chat = CodexChat(FOLDER)
    chat.record("event_msg", type="user_message", message="yes")
    bookmark = read(chat)[1].bookmark()
    output = json.dumps({"output": "no rule", "metadata": {"exit_code": 2}})
    chat.result(chat.call("shell", command=["bash", "-lc", "make"]), output)
    chat.result(chat.call("shell_command", command="ls"), "Exit code: 0\nOutput:\nExit code: 1")
    chat.result(chat.call("shell_command", command="rm a"), "exec command rejected by user")
    patch = "*** Begin Patch\n*** Add File: a.py\n+x\n*** End Patch"
    chat.result(chat.call("apply_patch", input=patch), "Exit code: 0\nOutput:\nSuccess.")
    chat.result(chat.call("apply_patch", input=patch), "apply_patch verification failed")
    chat.record("event_msg", type="user_message", message="yes")
    steps, _ = read(chat)
    assert [(step.text, step.exit_code) for step in steps] == [
        ("yes", None),
        ("make", 2),
        ("ls", 0),
        (f"{FOLDER}/a.py", None),
        ("yes", None),
    ]
    assert read(chat, bookmark)[0] == steps[1:]
    assert steps[0].id != steps[-1].id
    fork = CodexChat(FOLDER, at=chat.at)
    for record in chat.list_records():
        fork.record(record["type"], **record["payload"])
    assert [(step.id, step.conversation) for step in read(fork)[0]] == [
        (step.id, fork.id) for step in steps
    ]


def test_codex_clis_subagent_works_for_its_parent():
    chat = CodexChat(FOLDER)
    chat.path.unlink()
    source = {"subagent": {"thread_spawn": {"parent_thread_id": "parent"}}}
    chat.record("session_meta", id=chat.id, cwd=FOLDER, source=source)
    chat.prompt("Mend the cart")
    chat.command("make")
    assert [(step.conversation, step.text) for step in read(chat)[0]] == [("parent", "make")]


def test_a_compressed_rollout_is_read_whole():
    chat = CodexChat(FOLDER)
    converse(chat)
    expected, _ = read(chat)
    archive = chat.home / f"archived_sessions/{chat.path.name}.zst"
    archive.parent.mkdir()
    archive.write_bytes(zstd.compress(chat.path.read_bytes()))
    steps, reading = read(chat, path=archive)
    assert steps == expected
    assert reading.starts_over
    for data in (archive.read_bytes()[:-9], b"no archive"):
        archive.write_bytes(data)
        assert read(chat, path=archive)[1].damaged_records == 1


def test_geminis_own_text_is_never_the_persons():
    chat = GeminiChat(FOLDER)
    chat.prompt("<session_context>\nToday is Monday.\n</session_context>")
    chat.prompt(
        "<hook_context>Beliefs</hook_context>\n\nSee @a\n--- Content from referenced files ---"
    )
    chat.prompt("Please continue.")
    chat.prompt("User steering update:\n<user_input>\nfaster\n</user_input>\nInternal instruction")
    chat.call("run_shell_command", "Denied by policy.", "error", command="make")
    chat.call("ask_user", '{"answers":{"0":"5433"}}', questions=[{"question": "Port?"}])
    assert told(chat) == [("prompt", "See @a"), ("mid_turn", "faster"), ("answer", "5433")]


def test_what_gemini_writes_again_as_it_compacts_is_no_step():
    chat = GeminiChat(FOLDER)
    chat.prompt("one")
    summary = "Here it is: <state_snapshot>A summary</state_snapshot>"
    chat.prompt(summary)
    bookmark = read(chat)[1].bookmark()
    chat.prompt("one")
    chat.append({"$patch": {"removeIds": []}})
    chat.prompt("two")
    assert told(chat) == [("prompt", "one"), ("compaction", summary), ("prompt", "two")]
    assert told(chat, bookmark) == [("prompt", "two")]


def test_geminis_later_lines_replace_and_rewind():
    chat = GeminiChat(FOLDER)
    chat.prompt("one")
    chat.message("gemini", "final", id=chat.reply("draft"))
    second = chat.prompt("two")
    chat.reply("wrong")
    bookmark = read(chat)[1].bookmark()
    chat.append({"$rewindTo": second})
    chat.prompt("three")
    steps, reading = read(chat, bookmark)
    assert [step.text for step in steps] == ["one", "final", "three"]
    assert reading.is_rewound
    assert not read(chat, reading.bookmark())[1].starts_over


def test_geminis_earlier_document_in_a_folder_named_by_hash():
    chat = GeminiChat(FOLDER)
    chat.prompt("one")
    header, message, _ = chat.list_records()
    (chat.home / "projects.json").write_text(json.dumps({"projects": {FOLDER: "shop"}}))
    path = chat.home / f"tmp/{sha256(FOLDER.encode()).hexdigest()}/chats/session-1.json"
    path.parent.mkdir(parents=True)
    path.write_text(json.dumps(header | {"messages": [7, message]}, indent=2))
    steps, reading = read(chat, path=path)
    assert steps == read(chat)[0]
    assert (reading.starts_over, reading.damaged_records) == (True, 1)


def test_codex_clis_instructions_and_hidden_answers_are_not_kept():
    chat = CodexChat(FOLDER)
    chat.record("event_msg", type="user_message", message="<user_instructions>\nBe brief")
    questions = [{"id": "key", "question": "Which one?", "isSecret": True}]
    answers = {"key": {"answers": ["sunshine"]}}
    chat.result(
        chat.call("request_user_input", questions=questions), json.dumps({"answers": answers})
    )
    assert told(chat) == [("answer", "[masked]")]


def test_codex_clis_raw_replies_count_only_where_it_reports_none():
    chat = CodexChat(FOLDER)
    chat.record("response_item", type="message", role="assistant", content=[{"text": "one"}])
    chat.reply("two")
    bookmark = read(chat)[1].bookmark()
    chat.record("response_item", type="message", role="assistant", content=[{"text": "<a>two"}])
    assert told(chat) == [("reply", "one"), ("reply", "two")]
    assert told(chat, bookmark) == []


def test_codex_clis_nested_subagent_gives_its_own_work_to_the_persons_conversation():
    chat = CodexChat(FOLDER)
    chat.command("inherited")
    chat.command("its own")
    records = chat.list_records()
    source = {"subagent": {"thread_spawn": {"parent_thread_id": "middle"}}}
    records[0]["payload"].update(source=source, session_id="root", subagent_history_start_ordinal=4)
    chat.path.unlink()
    for ordinal, record in enumerate(records):
        chat.append(record | {"ordinal": ordinal})
    assert [(step.conversation, step.text) for step in read(chat)[0]] == [("root", "its own")]


def test_claude_codes_words_need_neither_ids_nor_their_call():
    chat = ClaudeChat(FOLDER)
    chat.user("one", uuid=None, sessionId=None)
    chat.result("lost", "No.", userFeedback="two")
    chat.result("lost", 'User has answered your questions: "Which?"="three". You can now continue')
    assert told(chat) == [("prompt", "one"), ("rejection", "two"), ("answer", "three")]
    assert {step.conversation for step in read(chat)[0]} == {chat.id}
