- id: capcli-score
  name: check figure captions
  description: Fails on a caption that is a placeholder, or that its figure contradicts.
  language: python
  entry: capcli score --no-rating --format lines
  # A changed section or graphic means nothing without its main file, so whole documents are checked.
  pass_filenames: false
  args: [--fail-on, "placeholder,contradiction", --sources, .]
  files: (?i)\.(tex|docx|pdf|png|jpe?g)$
