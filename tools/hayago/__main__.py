"""`python -m hayago`: the stages of training."""

import sys

try:
    from hayago.training.arguments import main
except ModuleNotFoundError as error:
    sys.exit(f"error: training needs {error.name}; install hayago with its [train] extra")

main()
