"""The page of any animation: a player of its frames as images."""

from weakref import WeakKeyDictionary

from PIL import Image

from knnviz.animation.base import Animation
from knnviz.animation.frame_renderer import RasterLayer
from knnviz.animation.frame_sequence import describe_step
from knnviz.page.content import Layer, Page, Panel
from knnviz.page.svg import create_webp_url


def create_frame_page(animation: Animation) -> Page:
    """Each frame is a stack of layers, so the points, which take the most bytes, are stored only once."""
    sequence = animation.frame_sequence
    renderer, picture = sequence.create_renderer(), Panel(size=sequence.size)

    def capture_frame(frame_index: int) -> tuple[list[RasterLayer], str]:
        return renderer.render_layers(sequence.get_animated_artists()), sequence.describe_frame(frame_index)

    encoded_layers: WeakKeyDictionary[RasterLayer, Layer] = WeakKeyDictionary()
    for raster_layers, description in sequence.map_frames(capture_frame):
        for layer in raster_layers:
            if layer not in encoded_layers:
                encoded_layers[layer] = _encode_layer(layer)
        picture.frames.append([encoded_layers[layer] for layer in raster_layers])
        picture.descriptions.append(description)
    return Page(
        title=animation.title,
        picture=picture,
        background=sequence.figure.get_facecolor(),
        durations=sequence.durations,
        loop=sequence.loop,
        slider_name="step",
        slider_values=range(1, len(sequence) + 1),
        slider_labels=list(map(describe_step, range(len(sequence)))),
    )


def _encode_layer(layer: RasterLayer) -> Layer:
    image = Image.fromarray(layer.pixels)
    box = f'x="{layer.left}" y="{layer.top}" width="{image.width}" height="{image.height}"'
    return Layer(f'<image {box} href="{create_webp_url(image)}"/>')
