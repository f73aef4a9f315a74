"""From a model's drafts to one caption."""
