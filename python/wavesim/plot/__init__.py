"""The pictures of `wavesim plot`, which need the extra wavesim[plot].

These modules import each other relatively, and nothing else of wavesim, since an installation of
the command alone has only this folder.
"""
