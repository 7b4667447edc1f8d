from itertools import combinations

from veilflow.core.examples.table_one import table_one


def test_table_1_gives_table_2():
    data = table_one()
    assert data.sequences.to_lists() == [
        ["Page1", "Page2", "Page4"],
        ["Page1", "Page3", "Page4", "Page5"],
        ["Page2", "Page5"],
        ["Page2", "Page4"],
        ["Page1", "Page3", "Page5"],
    ]
    assert (data.account.lines, data.account.kept, data.notices) == (14, 14, ())
    assert data.sequences.visitors.tolist() == [3, 3, 2, 3, 3]


def test_table_2_has_11_itemsets_at_two_sessions_in_five():
    baskets = [{page[-1] for page in row} for row in table_one().sequences.to_lists()]
    counts = {
        "".join(pages): sum(basket.issuperset(pages) for basket in baskets)
        for size in range(1, 6)
        for pages in combinations("12345", size)
    }
    assert {pages: count for pages, count in counts.items() if count >= 2} == {
        **dict.fromkeys(["1", "2", "4", "5"], 3),
        **dict.fromkeys(["3", "13", "14", "15", "24", "35", "135"], 2),
    }
