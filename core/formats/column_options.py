"""The options that say which column of a table plays which role."""

from veilflow.core.parameters import Choice
from veilflow.core.weblog.parameters import Text

NO_COLUMN = "none"


# Each names a column by its heading, by its number from 1, or as NO_COLUMN.
COLUMNS = {
    role: Text(name=f"{role}_column", label=label, help=f"The column of {holds}.")
    for role, (label, holds) in {
        "case": ("Case or basket", "a table that names each row's case, session or invoice"),
        "visitor": ("Visitor", "users or customers. Without cases, it is cut into sessions"),
        "item": ("Item or activity", "items, activities or pages, one in each row"),
        "time": ("Time or order", "times or numbers that put a case's events in order"),
        "date": ("Date", "dates, where the time column holds only times of day"),
        "lifecycle": ("Lifecycle", "XES lifecycle transitions. Only complete events are kept"),
        "quantity": ("Quantity", "quantities. Rows with 0 or less are dropped"),
        "path": ("Path or item list", "whole paths or baskets, such as a > b > c"),
        "weight": ("Weight", "how many times each path or basket occurred"),
        "from": ("From", "a counter file that says where a move starts"),
        "to": ("To", "a counter file that says where a move ends"),
        "symbol": ("Symbol", "a counter file that says what a move emits"),
        "count": ("Count", "a counter file that holds the counts"),
    }.items()
}
FIRST_ROW = Choice(
    name="first_row",
    label="First row",
    help="Whether a table has a header. Without one, columns are given by number.",
    options={"auto": "Recognise from the content", "header": "A header", "data": "Data"},
)
DATE_ORDER = Choice(
    name="date_order",
    label="Date order",
    help="The order in dates such as 01/02/2024, which can be read in two ways.",
    options={
        "auto": "Recognise from the content",
        "dmy": "Day, month, year",
        "mdy": "Month, day, year",
        "ymd": "Year, month, day",
    },
)
