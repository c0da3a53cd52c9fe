"""The kinds of dataset."""

from noughts.datasets.dataset import Dataset
from noughts.datasets.file import FileDataset
from noughts.datasets.games import GamesDataset
from noughts.datasets.labelled import LabelledDataset
from noughts.support.choices import Choices

_CLASSES: dict[str, type[Dataset]] = {
    "games": GamesDataset,
    "labelled": LabelledDataset,
    "file": FileDataset,
}
DATASETS = Choices[Dataset]("kind", Dataset, list(_CLASSES), _CLASSES.__getitem__)
