"""The slide builders, by topic. `registry.SLIDES` lists them."""
