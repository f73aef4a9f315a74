"""Time capcli beside other systems: the same crops, prompt texts, output lengths and threads."""
