"""One decoding loop, over ONNX Runtime or torch."""
