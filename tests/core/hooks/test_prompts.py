import time

import pytest

from ghostpaw_core.hooks.prompts import read_prompt

TYPED = "add lodash with npm"
RULE = "Never push to main."


def paste(text, number=1):
    return f'<pasted_content id="{number}">\n{text}\n</pasted_content id="{number}">'


@pytest.mark.parametrize(
    "start",
    ["@src/a.ts", "#42", "--force", "[urgent]", "<Cart>", "+1", "$HOME", "src/a.ts:12", "ERROR"],
)
@pytest.mark.parametrize("before", ["", "thanks\n\n"])
def test_a_typed_line_may_start_with_anything(start, before):
    assert read_prompt(f"{before}{start} {TYPED};").sentences[-1] == f"{start} {TYPED};"


def test_several_typed_lines_may_name_files_and_issues():
    lines = ["@src/a.ts add lodash", "@src/b.ts drop moment", "#42 is done", "#43 is next"]
    assert read_prompt("\n".join(lines)).sentences == lines


@pytest.mark.parametrize(
    "prompt",
    [
        f"[Image #1] [Image #2] {TYPED}",
        f"{TYPED} [Pasted text #1 +20 lines]",
        f"[Request interrupted by user for tool use]\n{TYPED}",
        f"{paste(RULE)}{TYPED}",
        f"{TYPED}\n{paste(paste(RULE, 2) + RULE)}",
        f"{paste('<system-reminder>')}\n{TYPED}",
        f"{paste('--- Content from referenced files ---')}\n{TYPED}",
        f"<ide_selection>The user selected:\n{RULE}</ide_selection>\n{TYPED}",
        f"<ide_opened_file>{RULE}</ide_opened_file>{TYPED}",
        f'<teammate-message teammate_id="a" summary="1 < 2">{RULE}</teammate-message>\n{TYPED}',
        f"<command-name>/do</command-name>\n  <command-args>{TYPED}</command-args>",
        f"{TYPED}\n--- Content from referenced files ---\n{RULE}\nraise Error\n",
        f"# Context from my IDE setup:\n\n{RULE}\n\n## My request for Codex:\n{TYPED}",
        f"# Files mentioned by the user:\n\n## a.md: /a.md\n\n## My request:\n{TYPED}",
        f"> {RULE}\n{TYPED}",
        f"```\n{RULE}\n```\n{TYPED}",
    ],
)
def test_only_what_stands_outside_the_marks_is_typed(prompt):
    assert read_prompt(prompt) == ([TYPED], [])


@pytest.mark.parametrize(
    "prompt",
    [
        f"Stop hook feedback:\n[check.sh]: The tests failed. {RULE}",
        f"Operation stopped by hook: {RULE}",
        f"Implement the following plan:\n\n{RULE}",
        f"Another Claude session sent a message:\n<teammate-message>x</teammate-message>\n{RULE}",
        f'<hook_prompt hook_run_id="stop:1">{RULE}</hook_prompt>',
        "<task-notification>x</task-notification>\nFull transcript available at: /tmp/a.output",
        f"<bash-input>make</bash-input><bash-stdout>{RULE}</bash-stdout>",
    ],
)
def test_a_message_of_the_client_is_not_the_users(prompt):
    assert read_prompt(prompt) == ([], [])


@pytest.mark.parametrize(
    "prompt",
    [
        "why does Stop hook feedback: show twice",
        "parse `<ide_selection>` with lxml",
        "Implement the following plan: add lodash",
    ],
)
def test_a_user_may_talk_about_a_mark(prompt):
    assert read_prompt(prompt).sentences == [prompt]


def test_a_marked_paste_gives_only_its_failures():
    log = f"Connecting to staging\nThe connection was refused\n{RULE}"
    assert read_prompt(f"why? {paste(log)} {TYPED}") == (
        ["why?", TYPED],
        ["The connection was refused"],
    )


@pytest.mark.parametrize(
    "line",
    [
        "2027-01-04T10:02:11Z served page {}",
        "[10:02:11] served page {}",
        "Jan  4 10:02:11 web served page {}",
        "10.0.0.7 - GET /page/{}",
        "INFO served page {}",
        '{{"page": {}}}',
        "src/pay.py:{}: unused import",
        "=== RUN TestPage{}",
        "+ served(page{})",
        "    served(page{})",
    ],
)
@pytest.mark.parametrize("count", [2, 500])
def test_an_unmarked_log_does_not_drown_the_typed_words(line, count):
    log = [line.format(number) for number in range(count)]
    log.insert(count // 2, "ERROR the pool is exhausted")
    prompt = "\n".join(["look at this", *log, TYPED])
    assert read_prompt(prompt) == (["look at this", TYPED], ["ERROR the pool is exhausted"])


def test_a_compilers_message_is_a_failure_and_no_sentence():
    failure = "error[E0308]: mismatched types"
    assert read_prompt(f"{failure}\n --> src/lib.rs:2:5") == ([], [failure])


@pytest.mark.parametrize("piece", ["<ide_a", '<pasted_content id="', " ", "1", "\n", "[Image #1"])
def test_a_huge_prompt_of_unfinished_marks_is_read_quickly(piece):
    started = time.process_time()
    read_prompt(piece * 400_000)
    assert time.process_time() - started < 2
