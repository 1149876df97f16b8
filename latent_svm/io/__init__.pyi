# Names imported `as` themselves are for our other packages, and are not promised to users.
from .estimators import pack_estimator as pack_estimator
from .estimators import unpack_estimator as unpack_estimator
from .fasta import read_fasta
from .lines import numbered_lines as numbered_lines
from .lines import read_text as read_text
from .lines import text_as_written as text_as_written
from .model_folders import SavedModel as SavedModel
from .model_folders import State as State
from .model_folders import are_names as are_names
from .model_folders import blaming_damage as blaming_damage
from .model_folders import check_sorted as check_sorted
from .model_folders import is_model as is_model
from .model_folders import need as need
from .model_folders import other_opener as other_opener
from .model_folders import read_model as read_model
from .model_folders import task_in as task_in
from .model_folders import write_model as write_model
from .repeats import check_held_out as check_held_out
from .repeats import copied as copied
from .svmlight import read_svmlight
from .svmlight import svmlight_matrix as svmlight_matrix
from .svmlight import svmlight_weights as svmlight_weights
from .svmlight_beside import files_beside as files_beside
from .svmlight_lines import SvmlightRow as SvmlightRow
from .svmlight_lines import svmlight_rows as svmlight_rows
from .tagged.cells import cell_faults as cell_faults
from .tagged.cells import tags_in as tags_in
from .tagged.cells import words_in as words_in
from .tagged.clues import word_name as word_name
from .tagged.column_file import ColumnFile as ColumnFile
from .tagged.column_file import Rows as Rows
from .tagged.column_file import rewritten as rewritten
from .tagged.conllu import DEPREL as DEPREL
from .tagged.conllu import FORM as FORM
from .tagged.conllu import HEAD as HEAD
from .tagged.conllu import UPOS as UPOS
from .tagged.conllu import heads_of as heads_of
from .tagged.readers import read_columns as read_columns
from .tagged.readers import read_conll, read_conllu, read_tagged
from .tagged.tag_columns import span_columns as span_columns
from .tagged.tag_columns import tag_column as tag_column
from .workbooks import Sheet as Sheet
from .workbooks import check_unpacked_size as check_unpacked_size
from .workbooks import read_sheets as read_sheets
from .workbooks import write_sheet as write_sheet
from .writing import DestinationError as DestinationError
from .writing import begins_as as begins_as
from .writing import check_destination as check_destination
from .writing import content_of as content_of
from .writing import new_file as new_file
from .writing import new_folder as new_folder
from .writing import read_description as read_description
from .writing import read_whole as read_whole

__all__ = ["read_conll", "read_conllu", "read_fasta", "read_svmlight", "read_tagged"]
