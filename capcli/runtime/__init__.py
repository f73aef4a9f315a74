"""One decoding loop, over ONNX Runtime, TensorRT or torch."""
