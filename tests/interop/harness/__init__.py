"""Drives Parka and Apache Hudi over the same folder, and compares what they return."""
