"""``python -m knnviz`` is the ``knnviz`` command."""

from knnviz.cli import main

if __name__ == "__main__":
    main()
