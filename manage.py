#!/usr/bin/env python
from benchcatalog.cli import main

if __name__ == "__main__":
    main()
