"""The resources behind each feature tier."""

from dataclasses import dataclass

from qa_data import InputError
from qa_data.language import DEFAULT_PARSER, Annotator, SpacyParser, WordNet
from qa_data.pretrained import (
    DEFAULT_CROSS_ENCODER,
    DEFAULT_READER,
    DEFAULT_VECTORS,
    CrossEncoder,
    Reader,
    SentenceVectors,
    WordVectors,
)

TIERS = ("lexical", "linguistic", "entailment", "reader")


@dataclass(frozen=True)
class Language:
    """The language resources that features are computed with. `Language.of` makes the usual ones.

    Parameters
    ----------
    annotator : Annotator
        Splits sentences into tokens. A parser also gives their tags and dependencies.
    wordnet : WordNet, optional
        Gives synonyms, hypernyms and antonyms.
    vectors : WordVectors, optional
        Gives the likeness of two words.
    cross_encoder : CrossEncoder, optional
        Judges whether a snippet entails a hypothesis.
    sentence_vectors : SentenceVectors, optional
        Ranks retrieved documents by their likeness to a hypothesis.
    reader : Reader, optional
        Reads a snippet and the question, and scores the options.
    published_matching : bool
        Whether words match as in the published studies, and in all weights that have the feature
        ``match.spelling``. Words of under six letters then also match by their spelling, as
        "store" and "story" do, and stems keep their accents.

    Examples
    --------
    >>> from alignment import Language
    >>> Language.of("lexical").parses
    False
    """

    annotator: Annotator
    wordnet: WordNet | None = None
    vectors: WordVectors | None = None
    cross_encoder: CrossEncoder | None = None
    sentence_vectors: SentenceVectors | None = None
    reader: Reader | None = None
    published_matching: bool = False

    @classmethod
    def of(
        cls,
        tier: str,
        parser: str = DEFAULT_PARSER,
        vectors: str = DEFAULT_VECTORS,
        cross_encoder: str = DEFAULT_CROSS_ENCODER,
        sentence_vectors: str = DEFAULT_VECTORS,
        reader: str = DEFAULT_READER,
        *,
        device: str = "auto",
        n_jobs: int = -1,
    ) -> "Language":
        """Find the resources of a tier of features. They load when they are first needed.

        Parameters
        ----------
        tier : {"lexical", "linguistic", "entailment", "reader"}
            The first needs no trained model. The second adds a parser, WordNet and word vectors.
            The third also adds a cross-encoder and sentence vectors. The last adds only a reader
            to the first.
        parser : str
            The name or folder of a spaCy pipeline.
        vectors : str
            The name or folder of a Hugging Face encoder, or a GloVe or word2vec file.
        cross_encoder : str
            The name or folder of a Hugging Face model trained on entailment.
        sentence_vectors : str
            The name or folder of a Hugging Face encoder.
        reader : str
            The name or folder of a Hugging Face model that writes text.
        device : {"auto", "cpu", "cuda", "mps"}, default "auto"
            Where the Hugging Face models run.
        n_jobs : int, default -1
            The threads of a reader in 8 bits. -1 takes one for each core.

        Returns
        -------
        Language
            The resources.

        Raises
        ------
        qa_data.InputError
            If a resource is missing. The message says how to get it.
        """
        if tier == "lexical":
            return cls(Annotator())
        if tier == "linguistic":
            return cls(SpacyParser(parser), WordNet(), WordVectors(vectors, device))
        if tier == "entailment":
            judges = CrossEncoder(cross_encoder, device), SentenceVectors(sentence_vectors, device)
            return cls(SpacyParser(parser), WordNet(), WordVectors(vectors, device), *judges)
        if tier == "reader":
            return cls(Annotator(), reader=Reader(reader, device, n_jobs))
        raise InputError(f"The feature tier {tier!r} is unknown; use {', '.join(TIERS)}.")

    @property
    def parses(self) -> bool:
        """Whether the annotator gives dependency trees."""
        return isinstance(self.annotator, SpacyParser)

    def versions(self) -> dict[str, str]:
        """Return the version of each resource, by its name."""
        versions: dict[str, str] = {}
        models = (self.vectors, self.cross_encoder, self.sentence_vectors, self.reader)
        for resource in (self.annotator, self.wordnet, *models):
            if resource is not None:
                versions |= resource.versions()
        return versions

    def runtimes(self) -> list[dict[str, str]]:
        """Return the device and the libraries' versions that each pretrained model runs on."""
        models = (self.vectors, self.cross_encoder, self.sentence_vectors, self.reader)
        return [model.runtime for model in models if model is not None]
