"""Starting the programs that .ci/outside-services installs, each on a free loopback port."""

import os
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from tests.servers import Postgres, free_port
from tests.support import eventually, require

KEY = "the-right-key"


def installed():
    folder = require(
        os.environ.get("TEST_SERVICES"), "run .ci/outside-services FOLDER, and set TEST_SERVICES"
    )
    return Path(folder).absolute()


@contextmanager
def _serving(command, port, folder, environment=None):
    log, url = Path(folder, "server.log"), f"http://127.0.0.1:{port}"

    def is_healthy():
        assert process.poll() is None, log.read_text()
        with suppress(httpx.TransportError):
            return httpx.get(f"{url}/health").is_success

    with log.open("w") as output:
        process = subprocess.Popen(
            command, cwd=folder, env={**os.environ, **(environment or {})}, stdout=output, stderr=output
        )
    try:
        eventually(is_healthy, seconds=300)
        yield url
    finally:
        process.kill()
        process.wait()


@contextmanager
def real_hindsight(port=None, provider="mock", note_database=lambda url: None):
    """Its `mock` provider makes observations with no language model."""
    folder, port = installed(), port or free_port()
    with Postgres(folder / "programs/bin") as database, tempfile.TemporaryDirectory() as scratch:
        note_database(database.url)
        settings = {
            "HOST": "127.0.0.1",
            "PORT": str(port),
            "MCP_ENABLED": "false",
            "DATABASE_URL": database.url,
            "TENANT_EXTENSION": "hindsight_api.extensions.builtin.tenant:ApiKeyTenantExtension",
            "TENANT_API_KEY": KEY,
            "LLM_PROVIDER": provider,
            # Left to extract facts, the mock takes them from the prompt's preamble, the same for any document.
            "RETAIN_EXTRACTION_MODE": "chunks",
            "RERANKER_PROVIDER": "rrf",
            "EMBEDDINGS_PROVIDER": "onnx",
            "EMBEDDINGS_ONNX_MODEL_PATH": str(folder / "embedder/onnx/model.onnx"),
            "EMBEDDINGS_ONNX_TOKENIZER_NAME_OR_PATH": str(folder / "embedder"),
            "EMBEDDINGS_ONNX_QUERY_PREFIX": "",
            "EMBEDDINGS_ONNX_PASSAGE_PREFIX": "",
        }
        offline = ("HF_HUB_OFFLINE", "ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY", "DO_NOT_TRACK")
        environment = {
            **{f"HINDSIGHT_API_{name}": value for name, value in settings.items()},
            **dict.fromkeys(offline, "1"),
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
            "FASTMCP_CHECK_FOR_UPDATES": "off",
        }
        with _serving([folder / "hindsight/bin/hindsight-api"], port, scratch, environment) as url:
            yield url


@contextmanager
def real_llama():
    folder, port = installed(), free_port()
    options = f"--host 127.0.0.1 --port {port} --api-key {KEY} -c 8192 -np 1 --threads 1 --seed 1 --offline"
    command = [folder / "programs/bin/llama-server", "-m", folder / "chat.gguf", *options.split()]
    with tempfile.TemporaryDirectory() as scratch, _serving(command, port, scratch) as url:
        yield f"{url}/v1"
