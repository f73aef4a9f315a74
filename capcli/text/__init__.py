"""Words, sentences, terms and figure labels, as every step reads them."""
