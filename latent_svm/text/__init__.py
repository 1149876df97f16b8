"""Features of tokens and of arcs, and the schemes that write spans as tags."""

# Names imported `as` themselves are for the tasks of `lsvm`, and are not promised to users.
from latent_svm.text.arc_features import ArcFeatures
from latent_svm.text.heads import projective_heads
from latent_svm.text.relation_templates import dependents_of as dependents_of
from latent_svm.text.relation_templates import relation_features as relation_features
from latent_svm.text.schemes import SCHEMES as SCHEMES
from latent_svm.text.schemes import is_tag as is_tag
from latent_svm.text.schemes import marks_typed_spans as marks_typed_spans
from latent_svm.text.schemes import spans_of, tags_of
from latent_svm.text.schemes import spelling_of as spelling_of
from latent_svm.text.schemes import standard as standard
from latent_svm.text.token_templates import token_features
from latent_svm.text.vocabulary import Vocabulary as Vocabulary

__all__ = ["ArcFeatures", "projective_heads", "spans_of", "tags_of", "token_features"]
