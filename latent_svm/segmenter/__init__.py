"""Raw text cut into sentences of words with their offsets, for the tagger and the parser."""

from latent_svm.segmenter.model import Segmenter as Segmenter
from latent_svm.segmenter.model import TextSentence as TextSentence
from latent_svm.segmenter.model import checked_texts as checked_texts
from latent_svm.segmenter.model import pack_segmenter as pack_segmenter
from latent_svm.segmenter.model import unpack_segmenter as unpack_segmenter
from latent_svm.segmenter.spacing import as_written as as_written
