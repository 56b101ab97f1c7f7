"""Architectures from timm, torchvision and transformers.

With `published` each gives the weights that its name stands for, and their preprocessing and
classes. Without it, each gives new weights, and says only what the architecture itself fixes.
"""
