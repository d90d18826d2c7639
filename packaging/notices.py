"""The licence texts of everything that a build holds."""

import re
import shutil
import subprocess
import sys
import sysconfig
from importlib.metadata import distributions
from pathlib import Path

_RESOURCES = Path(__file__).parents[1] / "resources"
_NOTICE = re.compile(r"licen[cs]e|copying|notice|sboms/.*(cdx|cyclonedx)\.json", re.IGNORECASE)


def write_notices(folder: Path, sources: list[Path]) -> None:
    """`sources` are the files that went into the build."""
    shutil.copytree(Path(__file__).with_name("licences"), folder)  # Qt's wheels carry no licence text.
    _copy(_RESOURCES / "cldr" / "LICENSE.txt", folder / "Unicode.txt")
    _copy(_RESOURCES / "examples" / "LICENSE.txt", folder / "modeldata.txt")
    versions = [_python_notice(folder), *_package_notices(folder, set(sources)), *_system_notices(folder, sources)]
    with (folder / "README.txt").open("a", encoding="utf-8") as index:
        index.writelines(f"    {version}\n" for version in versions)


def _python_notice(folder: Path) -> str:
    """Each distribution of Python has its own place and name for it, such as LICENSE.txt or LICENSE_PYTHON.txt."""
    places = (Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix))
    found = [file for place in places for file in sorted(place.glob("LICENSE*.txt"))]
    if not found:
        sys.exit(f"Python's licence must go in the build, but it is in neither {places[0]} nor {places[1]}.")
    _copy(found[0], folder / "Python" / "LICENSE.txt")
    return f"Python {sys.version.split()[0]}"


def _package_notices(folder: Path, sources: set[Path]) -> list[str]:
    versions = []
    for package in distributions():
        files = {file: Path(file.locate()) for file in package.files or ()}
        if package.name == "bann-desktop" or sources.isdisjoint(files.values()):
            continue
        notices = [file for file in files if file.parts[0].endswith(".dist-info") and _NOTICE.search(file.as_posix())]
        if not notices:
            sys.exit(f"{package.name} is in the build, but no licence text for it was found.")
        for notice in notices:
            _copy(files[notice], Path(folder, package.name, *notice.parts[1:]))
        versions.append(f"{package.name} {package.version}")
    return sorted(versions, key=str.lower)


def _system_notices(folder: Path, sources: list[Path]) -> list[str]:
    libraries = [path for path in sources if ".so" in path.suffixes and path.parts[1] in ("lib", "usr")]
    libraries = [path for path in libraries if "site-packages" not in path.parts]
    if not libraries:
        return []
    if not shutil.which("dpkg"):
        print("Add the licences of these system libraries before sharing the build:", *libraries, file=sys.stderr)
        return []
    patterns = [f"*/{path.parent.name}/{path.name}" for path in libraries]  # /lib may be a link to /usr/lib.
    owners = subprocess.run(["dpkg", "--search", *patterns], capture_output=True, text=True).stdout
    packages = sorted({line.partition(":")[0] for line in owners.splitlines()})
    for package in packages:
        _copy(Path("/usr/share/doc", package, "copyright"), folder / package / "copyright")
    return packages


def _copy(source: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, destination)
