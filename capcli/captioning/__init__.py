"""From a paper's figures to their captions: profile choice, prompt and generation."""
