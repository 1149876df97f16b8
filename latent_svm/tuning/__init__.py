"""What the estimators share that are built on a `LatentSSVM` and choose its C themselves."""

from latent_svm.tuning.search import Hooks as Hooks
from latent_svm.tuning.search import Search as Search
from latent_svm.tuning.search import TunedFit as TunedFit
from latent_svm.tuning.search import Tuning as Tuning
from latent_svm.tuning.search import TuningData as TuningData
from latent_svm.tuning.search import TuningReport as TuningReport
from latent_svm.tuning.search import c_values as c_values
from latent_svm.tuning.search import fit_best_c as fit_best_c
from latent_svm.tuning.search import held_out as held_out
from latent_svm.tuning.search import held_out_by as held_out_by
from latent_svm.tuning.search import middle_c as middle_c
from latent_svm.tuning.search import svm_for as svm_for
from latent_svm.tuning.wrapping import OuterLearner as OuterLearner
from latent_svm.tuning.wrapping import opened_model as opened_model
from latent_svm.tuning.wrapping import restored_estimator as restored_estimator
from latent_svm.tuning.wrapping import save_as_model as save_as_model
from latent_svm.tuning.wrapping import stored_parameters as stored_parameters
