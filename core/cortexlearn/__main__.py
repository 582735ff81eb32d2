"""`python -m cortexlearn` is the `cortex` command."""

from cortexlearn.cli import main

if __name__ == "__main__":
    main()
