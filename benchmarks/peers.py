"""The baselines and mem0. Runs in the peers' environment: python benchmarks/peers.py NAME ENTRIES.jsonl

Prints the CPU seconds that the turns took, with the models already loaded.
"""

import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import groupby
from typing import Any

os.environ["MEM0_TELEMETRY"] = "false"

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
BATCH = 32
Entries = list[dict[str, Any]]


def analyzer() -> Any:
    import tldextract
    from presidio_analyzer import AnalyzerEngine

    # Presidio's e-mail recogniser would fetch the list of domain suffixes. Its bundled copy will do.
    tldextract.extract = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)
    return AnalyzerEngine()


def stock() -> Callable[[Entries], None]:
    """Presidio's default engine a turn at a time, then sentence-transformers in batches."""
    from sentence_transformers import SentenceTransformer

    engine, model = analyzer(), SentenceTransformer(MODEL, device="cpu")

    def run(entries: Entries) -> None:
        for entry in entries:
            engine.analyze(entry["text"], language="en")
        model.encode([entry["text"] for entry in entries], batch_size=BATCH)

    return run


def tuned() -> Callable[[Entries], None]:
    """Presidio's batch engine, then the same model as int8 ONNX, in batches sorted by length."""
    import numpy as np
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from presidio_analyzer import BatchAnalyzerEngine
    from tokenizers import Tokenizer

    engine = BatchAnalyzerEngine(analyzer())
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    graph = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx")
    session = onnxruntime.InferenceSession(graph, options)
    tokenizer = Tokenizer.from_file(hf_hub_download("Xenova/all-MiniLM-L6-v2", "tokenizer.json"))
    tokenizer.enable_padding()
    tokenizer.enable_truncation(256)

    def run(entries: Entries) -> None:
        texts = [entry["text"] for entry in entries]
        engine.analyze_iterator(texts, language="en", batch_size=256)
        texts.sort(key=len)
        for start in range(0, len(texts), BATCH):
            encoded = tokenizer.encode_batch(texts[start : start + BATCH])
            ids, mask = np.array([e.ids for e in encoded]), np.array([e.attention_mask for e in encoded])
            states = session.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids})[
                0
            ]
            (states * mask[..., np.newaxis]).sum(axis=1)

    return run


def _mem0() -> Any:
    from mem0 import Memory

    folder = os.environ["MEM0_DIR"]
    memory = Memory.from_config(
        {
            "llm": {"provider": "openai", "config": {"api_key": "unused"}},
            "embedder": {"provider": "huggingface", "config": {"model": MODEL}},
            "vector_store": {
                "provider": "qdrant",
                "config": {"path": f"{folder}/q", "embedding_model_dims": 384},
            },
            "history_db_path": f"{folder}/history.db",
        }
    )

    def remember(messages: Entries) -> None:
        """The LLM answers at once, with the caller's first three turns as the memories."""
        said = [entry["text"] for entry in messages if entry["role"] == "customer"][:3]
        answer = json.dumps({"memory": [{"id": str(n), "text": text} for n, text in enumerate(said)]})
        memory.llm.generate_response = lambda *arguments, **options: answer
        roles = {"customer": "user", "agent": "assistant"}
        turns = [{"role": roles[entry["role"]], "content": entry["text"]} for entry in messages]
        memory.add(turns, user_id=messages[0]["customer"]["external_id"])

    return memory, remember


def conversations(entries: Entries) -> list[Entries]:
    return [list(turns) for _, turns in groupby(entries, key=lambda entry: entry["conversation_id"])]


def mem0() -> Callable[[Entries], None]:
    """One `add` for each conversation, with an instant fake LLM. It masks nothing."""
    _, remember = _mem0()

    def run(entries: Entries) -> None:
        for turns in conversations(entries):
            remember(turns)

    return run


def mem0_search(entries: Entries) -> float:
    """The median seconds of a search within one caller, for each caller's first turn."""
    memory, remember = _mem0()
    times = []
    for turns in conversations(entries):
        remember(turns)
    for turns in conversations(entries):
        started = time.process_time()
        memory.search(turns[0]["text"] + " again", filters={"user_id": turns[0]["customer"]["external_id"]})
        times.append(time.process_time() - started)
    return sorted(times)[len(times) // 2]


def main(name: str, file: str) -> None:
    with open(file, encoding="utf-8") as lines:
        entries = [json.loads(line) for line in lines]
    if name == "mem0-search":
        print(mem0_search(entries))
        return
    run = {"stock": stock, "tuned": tuned, "mem0": mem0}[name]()
    run([entries[0] | {"text": "Warming up."}])
    started = time.process_time()
    run(entries)
    print(time.process_time() - started)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["MEM0_DIR"] = scratch
        main(*sys.argv[1:])
