"""The file that was last scored, as JSON values, and back. The keys are part of the project file's format."""

from bann_desktop.data.loaded import Source
from bann_desktop.project.scoring.request import ScoringRequest
from bann_desktop.project.storage.bulk import Fetch, Store
from bann_desktop.project.storage.tables import decode_settings, encode_settings
from bann_desktop.support.saved import Json, checked, maybe


def encode_scoring(request: ScoringRequest, store: Store) -> Json:
    return {
        "source": maybe(lambda source: {"name": source.name, "content": store(source.content)}, request.source),
        "settings": encode_settings(request.settings),
        "renames": dict(request.renames),
    }


def decode_scoring(saved: Json, fetch: Fetch) -> ScoringRequest:
    return ScoringRequest(
        maybe(lambda source: Source(checked(str, source["name"]), fetch(source["content"])), saved["source"]),
        decode_settings(saved["settings"]),
        {name: checked(str, new_name) for name, new_name in saved["renames"].items()},
    )
