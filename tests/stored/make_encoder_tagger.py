"""Store a tagger with a tiny encoder: python -m tests.stored.make_encoder_tagger FOLDER"""

import json
import sys
from dataclasses import asdict
from pathlib import Path

from latent_svm import Tagger
from latent_svm.io import write_model
from latent_svm.tagger import pack_tagger
from tests.latent_svm.test_encoder import X, tiny, y


def main(out):
    titled = [["dhr.", *words] for words in X[:10]], [["O", *tags] for tags in y[:10]]
    tagger = Tagger(encoder=tiny(out / "encoder")).fit(*titled, dev=(X[10:25], y[10:25]))
    entries, arrays = pack_tagger(tagger)
    entries["encoder"]["name"] = entries["parameters"]["encoder"] = "encoder"  # no machine's path
    head = {"source": {"task": "tagging"}, "settings": {}, "report": tagger.fit_.report()}
    write_model(out / "model", head | entries, arrays)
    text = " ".join(word for words in X[:4] for word in ["dhr.", *words])
    expected = {"text": text, "entities": list(map(asdict, tagger.entities([text])[0]))}
    (out / "entities.json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
