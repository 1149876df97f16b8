"""`Parser`, and the parts of it that the command's task uses too."""

from latent_svm.parser.estimator import Parser as Parser
from latent_svm.parser.estimator import unpack_parser as unpack_parser
from latent_svm.parser.raw_text import TextParse as TextParse
from latent_svm.parser.raw_text import conllu_lines as conllu_lines
from latent_svm.parser.raw_text import text_scores as text_scores
from latent_svm.parser.storage import check_parser as check_parser
from latent_svm.parser.storage import pack_parser as pack_parser
from latent_svm.parser.trees import DECODERS as DECODERS
from latent_svm.parser.trees import MOST_WORDS as MOST_WORDS
from latent_svm.parser.trees import TrainingArcs as TrainingArcs
from latent_svm.parser.trees import crossing_arcs as crossing_arcs
from latent_svm.parser.trees import right_arcs as right_arcs
from latent_svm.parser.trees import tree_fault as tree_fault
