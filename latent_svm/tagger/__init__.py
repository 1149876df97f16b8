"""`Tagger`, and the parts of it that the command's task uses too."""

from latent_svm.tagger.encoding import KnownValues as KnownValues
from latent_svm.tagger.encoding import TagEncoding as TagEncoding
from latent_svm.tagger.encoding import Tokens as Tokens
from latent_svm.tagger.encoding import scheme_of as scheme_of
from latent_svm.tagger.estimator import Tagger as Tagger
from latent_svm.tagger.estimator import chain_for as chain_for
from latent_svm.tagger.estimator import unpack_tagger as unpack_tagger
from latent_svm.tagger.scores import TagLearner as TagLearner
from latent_svm.tagger.scores import right_tokens as right_tokens
from latent_svm.tagger.scores import scored_spans as scored_spans
from latent_svm.tagger.storage import check_tagger as check_tagger
from latent_svm.tagger.storage import pack_tagger as pack_tagger
from latent_svm.tagger.vectors import ScaledVectors as ScaledVectors
from latent_svm.tagger.vectors import open_encoder as open_encoder
