"""Data sets made of figures in memory."""

from capcli_training.data.dataset import Dataset, save_crop
from capcli_training.data.entries import Entry, write_entries


def write_dataset(folder, splits):
    """Store figures that hold their crops in `png`, just as they are given."""
    dataset = Dataset(folder)
    for split, figures in splits.items():
        write_entries(dataset.path(split), [Entry(save_crop(folder, figure)) for figure in figures])
    return dataset
