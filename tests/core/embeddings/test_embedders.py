"""Both embedders, and how the configured one is found, fetched and stood in for."""

import http.server
import os
import shutil
import subprocess
import sys
import threading
from zlib import crc32

import numpy as np
import pytest

from ghostpaw_core import embeddings
from ghostpaw_core.embeddings.model_files import DEFAULT_REVISION, configured_model

PREPARE = """
from ghostpaw_core import embeddings
embeddings.prepare_model(background=False)
print(embeddings.get_embedder().name, embeddings.fallback_notice())
"""


@pytest.fixture
def model_files(monkeypatch):
    monkeypatch.delenv("GHOSTPAW_MODEL", raising=False)
    embeddings.prepare_model(background=False)
    return configured_model().files() or pytest.skip(embeddings.fallback_notice())


@pytest.fixture(params=["builtin", "model"])
def any_embedder(request, monkeypatch):
    monkeypatch.setenv("GHOSTPAW_MODEL", "builtin")
    if request.param == "model":
        request.getfixturevalue("model_files")
    embedder = embeddings.get_embedder()
    # A model that fails to load is replaced by the built-in embedder, which would pass for it.
    assert embedder.semantic == (request.param == "model")
    return embedder


@pytest.fixture
def hub(tmp_path):
    """A hub on loopback that serves `hub.files`, and a way to run code against it."""

    class Hub(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            server.requests.append(self.path)
            file = server.files.get(self.path.rpartition("/")[2])
            self.send_response(200 if file else 503)
            self.send_header("X-Repo-Commit", DEFAULT_REVISION)
            self.send_header("ETag", f'"{file.stem if file else 0}"')
            self.send_header("Content-Length", str(file.stat().st_size if file else 0))
            self.end_headers()
            return file

        def do_GET(self):
            if file := self.do_HEAD():
                self.wfile.write(file.read_bytes())

        def log_message(self, *_):
            pass

    def run(code):
        env = {k: v for k, v in os.environ.items() if not k.startswith(("HF_", "GHOSTPAW_"))}
        env |= {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "NO_PROXY": "127.0.0.1"}
        env |= {"HF_HUB_CACHE": str(tmp_path / "hub"), "HF_HOME": str(tmp_path)}
        command = [sys.executable, "-c", code]
        return subprocess.run(command, env=env, capture_output=True, text=True, check=True)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files, server.requests, server.run = {}, [], run
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def cosine(embedder, a, b):
    first, second = embedder.embed([a, b])
    return float(first.vector @ second.vector)


@pytest.mark.parametrize(
    ("text", "near", "far"),
    [
        ("Deploys go out on Tuesdays", "We deploy on Tuesday", "The cat likes fish"),
        ("我每天早上喝咖啡", "早上喝咖啡", "数据库每晚两点备份"),
        ("Релизы выходят по вторникам", "релиз во вторник", "Кошка любит свежую рыбу"),
        ("배포는 화요일에 한다", "화요일 배포", "고양이는 생선을 좋아해"),
    ],
)
def test_like_texts_are_near_and_unrelated_ones_far_in_any_script(any_embedder, text, near, far):
    assert cosine(any_embedder, text, near) > 0.35
    assert cosine(any_embedder, text, far) < 0.2


def test_vectors_have_unit_length_and_texts_without_words_match_nothing(any_embedder):
    long, wordless = any_embedder.embed(["word " * 3000, "🙂 ?!"])
    assert np.linalg.norm(long.vector) == pytest.approx(1)
    assert not wordless.vector.any()
    assert any_embedder.embed([]) == []


def test_the_model_matches_meaning_and_names_the_word_of_each_token(model_files):
    model = embeddings.get_embedder()
    assert cosine(model, "The car is broken", "My automobile needs repair") > 0.5
    [embedding] = model.embed(["Use pnpm, always."])
    assert embedding.words == ("use", "pnpm", "pnpm", "pnpm", "always")
    assert embedding.tokens.shape == (5, model.dimensions)


def test_a_damaged_model_is_named_and_used_once_repaired(model_files, tmp_path, monkeypatch):
    default = embeddings.get_embedder().name
    shutil.copy(model_files.tokenizer, tmp_path)
    (tmp_path / "model.onnx").write_bytes(model_files.weights.read_bytes()[:100_000])
    monkeypatch.setenv("GHOSTPAW_MODEL", str(tmp_path))
    assert not embeddings.get_embedder().semantic
    assert "incomplete or damaged" in embeddings.fallback_notice()
    assert str(tmp_path) in embeddings.fallback_notice()

    shutil.copy(model_files.weights, tmp_path / "model.onnx")
    assert embeddings.model_status()["embedder"] == default
    assert embeddings.fallback_notice() is None


def test_a_missing_folder_is_explained(tmp_path, monkeypatch):
    monkeypatch.setenv("GHOSTPAW_MODEL", str(tmp_path / "absent"))
    assert embeddings.model_status()["ready"] is False
    with pytest.raises(embeddings.ModelUnavailableError, match="no folder with tokenizer"):
        embeddings.download_model()


def test_choosing_the_builtin_embedder_gives_no_notice(monkeypatch):
    monkeypatch.setenv("GHOSTPAW_MODEL", "builtin")
    assert embeddings.fallback_notice() is None
    assert embeddings.model_status() == {"model": "builtin", "embedder": "builtin-1", "ready": True}


def test_the_library_downloads_nothing_unasked_and_imports_lightly(hub):
    done = hub.run(
        "import sys; from ghostpaw_core import embeddings\n"
        "import ghostpaw_core.embeddings.vector_table\n"
        "print('numpy' in sys.modules, embeddings.model_status()['notice'])"
    )
    assert done.stdout.startswith("False")
    assert "not been downloaded" in done.stdout
    assert hub.requests == []


def test_a_failed_download_is_not_retried_by_the_next_process(hub):
    first, second = hub.run(PREPARE), hub.run(PREPARE)
    assert sum("/resolve/" in path for path in hub.requests) == 1
    assert first.stdout == second.stdout
    assert first.stdout.startswith("builtin")
    assert "download failed" in first.stdout


def test_the_model_is_fetched_once_and_then_needs_no_hub_client(model_files, hub):
    hub.files = {file.name: file for file in (model_files.tokenizer, model_files.weights)}
    first = hub.run(PREPARE)
    assert "Downloading" in first.stderr
    hub.requests.clear()
    second = hub.run(PREPARE + "import sys; assert 'huggingface_hub' not in sys.modules")
    assert second.stdout == first.stdout == f"{embeddings.get_embedder().name} None\n"
    assert (hub.requests, second.stderr) == ([], "")


def test_the_default_models_known_checksum_is_that_of_its_weights(model_files):
    assert model_files.checksum() == f"{crc32(model_files.weights.read_bytes()):08x}"


def test_multilingual_names_the_makers_own_model(monkeypatch):
    monkeypatch.setenv("GHOSTPAW_MODEL", "Multilingual")
    assert configured_model().name == "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
