"""Multiple choice: its tasks, the alignment model and its baselines, and their answer files."""

from qa_lab.multiple_choice.model import ChoiceModel as ChoiceModel
from qa_lab.multiple_choice.page import write_page as write_page
