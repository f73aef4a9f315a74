"""SmolVLM: a SigLIP vision tower and a Llama decoder."""
