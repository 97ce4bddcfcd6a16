"""Converts an encoder from safetensors to int8 ONNX, without torch. Each architecture has a module."""
