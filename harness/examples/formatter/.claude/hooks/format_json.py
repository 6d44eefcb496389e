"""A PostToolUse formatter: indents a JSON file after an edit, and reports a syntax error to the model."""

import json
import sys
from pathlib import Path

path = Path(json.load(sys.stdin)["tool_response"]["filePath"])
if path.suffix == ".json":
    try:
        path.write_text(json.dumps(json.loads(path.read_text()), indent=2) + "\n")
    except json.JSONDecodeError as error:
        print(f"{path} is not valid JSON: {error}", file=sys.stderr)
        sys.exit(2)
