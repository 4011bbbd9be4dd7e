"""HTML fragments for notebooks and web pages."""

import base64
import html

from knnviz.formatting import join_lines

NO_MATH_CLASSES = "tex2jax_ignore mathjax_ignore"
"""The CSS classes that stop Jupyter from typesetting text between dollar signs as mathematics."""


def create_data_url(image: bytes, image_format: str) -> str:
    return f"data:image/{image_format};base64,{base64.b64encode(image).decode()}"


def create_image_tag(image: bytes, image_format: str, alt_text: str) -> str:
    source, alt_attribute = create_data_url(image, image_format), html.escape(join_lines(alt_text))
    return f'<img src="{source}" alt="{alt_attribute}" style="max-width: 100%">'
