"""hwad's command line in a checkout; `hwad` is the same program once installed."""

from hwad.cli.main import main

if __name__ == "__main__":
    main()
