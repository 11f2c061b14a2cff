"""What every stage and command uses: paths, errors, safe writing and progress bars.

It is one folder so that it is one entry in `dvc.lock`, which DVC rewrites after every stage.
"""
