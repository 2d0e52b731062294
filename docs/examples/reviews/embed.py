"""Writes reviews.npy: a sentence embedding for each row of reviews.csv.

The model is all-MiniLM-L6-v2 by Sentence Transformers, in Xenova's ONNX export. It is downloaded
from Hugging Face on first use.
"""

import csv
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from onnxruntime import InferenceSession, SessionOptions
from tokenizers import Tokenizer

MODEL = "Xenova/all-MiniLM-L6-v2"


def embed(texts, threads=0):
    """The mean over each text's first 128 tokens, at length one. No threads means all cores."""
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.enable_truncation(128)
    tokenizer.no_padding()
    options = SessionOptions()
    options.intra_op_num_threads = threads
    session = InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"), options)
    means = []
    for text in texts:
        ids = np.array([tokenizer.encode(text).ids])
        inputs = {"input_ids": ids, "attention_mask": 1 + 0 * ids, "token_type_ids": 0 * ids}
        means.append(session.run(None, inputs)[0][0].mean(axis=0))
    return means / np.linalg.norm(means, axis=1, keepdims=True)


if __name__ == "__main__":
    with Path("reviews.csv").open(encoding="utf-8", newline="") as file:
        np.save("reviews.npy", embed(row["review"] for row in csv.DictReader(file)))
