"""A Stop gate: keeps the agent working until it has run the tests on its changes."""

import json
import subprocess
import sys
from pathlib import Path

payload = json.load(sys.stdin)
has_changes = subprocess.check_output(["git", "status", "--porcelain"])
has_tested = '"make test"' in Path(payload["transcript_path"]).read_text()
if has_changes and not has_tested and not payload["stop_hook_active"]:
    print(json.dumps({"decision": "block", "reason": "Run `make test` before you stop."}))
