"""The compiled models."""

from latent_svm.models.chain import Chain, LatentChain
from latent_svm.models.multiclass import LatentMulticlass, Multiclass
from latent_svm.models.multilabel import MultiLabel
from latent_svm.models.ranking import LatentRanking, Ranking

BUILT_IN = (Multiclass, MultiLabel, Chain, Ranking, LatentMulticlass, LatentChain, LatentRanking)
