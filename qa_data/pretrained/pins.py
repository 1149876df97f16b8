"""Finds the pretrained models of question answering, at the commits that its weights expect."""

from pathlib import Path

from latent_svm.pretrained import model_folder

# The commits that the weights in qa_lab/defaults were trained with.
REVISIONS = {
    "cross-encoder/ms-marco-MiniLM-L6-v2": "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    "cross-encoder/nli-deberta-v3-small": "fa2804872c3b4bd748f38c0185cc85775361e735",
    "google/flan-t5-large": "0613663d0d48ea86ba8cb3d7a44f0f65dc596a2a",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
}


def find_model(name: str, download: bool, fetched_as: str = "vectors") -> Path:
    """Return the folder of a Hugging Face model, given its name on the hub or its path."""
    fetch = None if download else f"lsvm fetch {fetched_as}"
    return model_folder(name, REVISIONS.get(name), fetch, "use --features lexical")
