"""Finding, loading and running Hugging Face models. torch is imported only when one is loaded."""

from latent_svm.pretrained.folders import config_of as config_of
from latent_svm.pretrained.folders import model_folder as model_folder
from latent_svm.pretrained.folders import runtime_of as runtime_of
from latent_svm.pretrained.folders import version_of as version_of
from latent_svm.pretrained.models import batches as batches
from latent_svm.pretrained.models import encode as encode
from latent_svm.pretrained.models import int8_model as int8_model
from latent_svm.pretrained.models import model_in as model_in
from latent_svm.pretrained.models import tokenizer_in as tokenizer_in
from latent_svm.pretrained.words import WordEncoder as WordEncoder
