import pytest
from click.testing import CliRunner

from veilflow.cli import main


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("rules absent.txt --estimate EM", "estimate must be one of unbiased, em, not EM"),
        ("rules absent.txt --estimate em", "Use EM with --itemsets"),
        ("rules absent.txt --itemsets --confidence high", "confidence must be"),
        ("routes absent.txt -o routes.xls", "routes.xls: the file's name must end in .csv"),
        ("sessions absent.log -o sessions", "sessions: the file's name must end in .csv"),
        ("sessions absent.log --rejects lost.txt", "lost.txt: the file's name must end in .csv"),
    ],
)
def test_a_mistyped_flag_is_refused_before_any_file_is_read(command, cause):
    result = CliRunner().invoke(main, command.split(), catch_exceptions=False)
    assert (result.exit_code, cause in result.stderr) == (2, True), result.stderr


def test_advice_says_which_rows_it_did_not_read(tmp_path):
    orders = tmp_path / "orders.csv"
    lines = [f"{order},{item},1" for order in range(200) for item in "ab"[: 1 + order % 2]]
    orders.write_text("\n".join(["invoice,item,qty", *lines, "1,a,-1"]))
    result = CliRunner().invoke(main, ["advise", str(orders), "--epsilon", "2"])
    assert (result.exit_code, "1 of 301 rows were dropped" in result.stderr) == (0, True)
