"""Still figures, and the renderers, layers and styles that they are composed of."""
