import inspect
import pydoc
import subprocess
import sys

import uwchan
from tests.studies import REPOSITORY


def test_dir_and_help_show_the_public_names_alone():
    assert {"InputError", "simulate", "run_experiment", "export", "__version__"} <= set(dir(uwchan))
    manual = pydoc.render_doc(uwchan, renderer=pydoc.plaintext)
    for name in uwchan.__all__:
        found = getattr(uwchan, name)
        assert not inspect.ismodule(found)
        assert name in manual
        assert not inspect.isfunction(found) or (found.__doc__ and "return" in found.__annotations__)
    assert issubclass(uwchan.InputError, ValueError)


def test_importing_it_loads_no_library():
    code = "import sys, uwchan; print({'numpy', 'pydantic', 'xarray'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=REPOSITORY, text=True) == "set()\n"
