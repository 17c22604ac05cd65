import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))  # as when run.py is the script
collect_ignore = ["cases", "framework.py", "ranges.py", "run.py", "scoring.py", "table.py"]
