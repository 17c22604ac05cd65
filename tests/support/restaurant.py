"""The twelve examples of Russell & Norvig's restaurant problem (Artificial Intelligence: A Modern Approach)."""

COLUMNS = [
    "Alternate",
    "Bar",
    "Friday",
    "Hungry",
    "Patrons",
    "Price",
    "Rain",
    "Reservation",
    "Type",
    "Estimate",
]
_TABLE = """
T F F T Some $$$ F T French 0-10 T
T F F T Full $ F F Thai 30-60 F
F T F F Some $ F F Burger 0-10 T
T F T T Full $ F F Thai 10-30 T
T F T F Full $$$ F T French >60 F
F T F T Some $$ T T Italian 0-10 T
F T F F None $ T F Burger 0-10 F
F F F T Some $$ T T Thai 0-10 T
F T T F Full $ T F Burger >60 F
T T T T Full $$$ F T Italian 10-30 F
F F F F None $ F F Thai 0-10 F
T T T T Full $ F F Burger 30-60 T
"""
ROWS = [line.split()[:-1] for line in _TABLE.strip().splitlines()]
WAIT = [line.split()[-1] for line in _TABLE.strip().splitlines()]
CSV = ",".join([*COLUMNS, "Wait"]) + _TABLE.replace(" ", ",")
