#!/usr/bin/env python
from causalops.cli import main

if __name__ == "__main__":
    main()
