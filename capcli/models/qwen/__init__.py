"""Qwen2.5-VL: a windowed vision tower that keeps an image's shape, and a decoder with three position axes."""
