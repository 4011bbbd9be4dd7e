"""One writer per animation format.

A video writer is a function ``write_<extension>(animation, path)`` with a row in `knnviz.formats.FORMATS`.
Frames are computed on the first access to `animation.frame_sequence`, so a writer can check its
dependencies before that.
"""
