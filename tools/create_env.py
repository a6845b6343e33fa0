"""Creates a conda environment with no conda tool: create_env.py ENVIRONMENT_YML PREFIX"""

import asyncio
import sys
from pathlib import Path
from typing import Any

import yaml
from rattler import VirtualPackage, install, solve


async def create(spec: dict[str, Any], prefix: str) -> None:
    records = await solve(
        spec["channels"], spec["dependencies"], virtual_packages=VirtualPackage.detect()
    )
    await install(records, prefix, show_progress=False)


asyncio.run(create(yaml.safe_load(Path(sys.argv[1]).read_text()), sys.argv[2]))
