import subprocess
import sys

FILES = {
    "constants": "STEP = 1",
    "deep": "from starfold.base.compiling import inline\n@inline\ndef deep(x): return x * 2",
    "helper": """
from starfold.base.compiling import inline
from toy import deep
from toy.constants import STEP
@inline
def helper(x): return deep.deep(x) + STEP""",
    "unused": "",
    "top": """
from starfold.base.compiling import kernel
from toy import unused
from toy.helper import helper
@kernel
def top(x): return helper(x)""",
}
CALL = """
from starfold.cli.progress import showing_progress
from toy.top import top
with showing_progress():
    print(top(10))
"""


def test_a_kernel_is_compiled_again_just_when_something_that_it_uses_changes(tmp_path):
    def after(**files):
        for name, text in files.items():
            (tmp_path / "toy" / f"{name}.py").write_text(text)
        done = subprocess.run(
            [sys.executable, "-B", "-c", CALL], cwd=tmp_path, capture_output=True, text=True
        )
        return int(done.stdout), done.stderr.count("Compiling")

    (tmp_path / "toy").mkdir()
    assert after(**FILES) == (21, 1)
    assert after(unused="changed = True") == (21, 0)
    assert after(deep=FILES["deep"].replace("2", "3")) == (31, 1)
    assert after(constants="STEP = 5") == (35, 1)


def test_loading_a_kernel_imports_nothing_that_only_compiling_needs(tmp_path):
    (tmp_path / "toy.py").write_text(
        "from starfold.base.compiling import kernel\n@kernel\ndef twice(x): return 2 * x"
    )
    call = "import sys, toy; print(toy.twice(4), 'numba.np.arraymath' in sys.modules)"
    command = [sys.executable, "-c", call]
    said = [subprocess.check_output(command, cwd=tmp_path, text=True).split() for _ in range(2)]
    assert said == [["8", "True"], ["8", "False"]]
